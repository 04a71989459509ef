import { Sandbox, secret, startSandbox } from '../sandbox';
import { INSTANCES, kubectlApply, OPERATOR_NAMESPACE as namespace } from '../sandbox/openshift';
import { Stack } from '../sandbox/pulumi';
import { generateKeyPair } from '../sandbox/windows';
import { changesOf, componentStack, entries } from '../support/openshift-stack';

describe("hosts that trust WMCO's key alone", () => {
  const key = generateKeyPair();
  let sandbox: Sandbox<'one' | 'two'>;
  let stack: Stack;

  const declared = (name: 'one' | 'two', connection = {}) => {
    const { address, connection: live } = sandbox.hosts[name];
    return { address, connection: { port: live.port, ...connection } };
  };

  async function notedOwners() {
    const { metadata } = (await sandbox.cluster.api.get('Namespace', namespace))!;
    return Object.entries<string>(metadata.annotations ?? {})
      .filter(([annotation]) => annotation.startsWith('windows-nodes/entry-'))
      .map(([, note]) => note.split('/').at(-1))
      .sort();
  }

  beforeAll(async () => {
    const host = { preset: 'prepared', loginKey: false, authorizedKeys: [key.publicKey] } as const;
    sandbox = await startSandbox({ hosts: { one: host, two: host } });
    const hosts = { one: declared('one'), two: declared('two') };
    stack = await componentStack(sandbox, 'entries', { privateKey: secret(key.privateKey), hosts });
    await stack.up();
  });
  afterAll(() => sandbox?.stop());

  test('store no key, no stack trace and no dependency but on the resource before', async () => {
    const { resources } = await stack.export();
    const own = resources.filter(({ urn }) => urn.endsWith('-one'));

    expect(own.map(({ dependencies }) => dependencies.map((urn) => urn.split('::').at(-1)))).toEqual([
      ['windows-operator'],
      ['windows-host-one'],
      ['windows-entry-one'],
    ]);
    expect(JSON.stringify(own)).not.toMatch(/ciphertext|stackTrace/);
    expect(resources.find(({ type }) => type.endsWith(':OpenShiftWindows')).sourcePosition).toContain('index.js');
  });

  test('are noted on the Namespace, and put nothing but their entries in the map that every patch copies', async () => {
    expect(await notedOwners()).toEqual(['windows-host-one', 'windows-host-two']);
    expect((await sandbox.cluster.instances())?.metadata.annotations).toBeUndefined();
  });

  test('stay noted when the resource that notes them is replaced', async () => {
    await stack.up({ args: ['--replace', '**::windows-node-one'] });
    expect(await notedOwners()).toEqual(['windows-host-one', 'windows-host-two']);
  });

  test('take back a value that someone else changed, and then show no diff', async () => {
    const { cluster, hosts } = sandbox;
    const { address } = hosts.one;
    const map = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: INSTANCES, namespace } };
    await kubectlApply(cluster, { ...map, data: { [address]: 'username=administrator' } });
    stack.configure({ hosts: { one: declared('one', { user: 'Administrator' }), two: declared('two') } });

    expect(changesOf(await stack.up())).toContain('update windows-entry-one');

    expect((await cluster.instances())?.data[address]).toBe('username=Administrator');
    expect(changesOf(await stack.preview())).toEqual([]);
  });

  test('are kept while the Secret is missing, and restored once it is back', async () => {
    const { cluster, hosts } = sandbox;
    await cluster.api.delete('Secret', `${namespace}/cloud-private-key`);
    stack.configure({ hosts: { two: declared('two') } });

    const { errors } = await stack.up({ fails: true });
    expect(errors).toMatch(/one: .*cloud-private-key is missing; put it back with `pulumi up --refresh`/);
    await stack.up({ args: ['--refresh'] });

    expect(hosts.one.joined).toBe(false);
    expect(await entries(cluster)).toEqual([hosts.two.address]);
    expect(await notedOwners()).toEqual(['windows-host-two']);
  });
});
