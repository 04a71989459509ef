import { Sandbox, secret, startSandbox } from '../sandbox';
import { INSTANCES, kubectlApply, OPERATOR_NAMESPACE as namespace } from '../sandbox/openshift';
import { Stack } from '../sandbox/pulumi';
import { generateKeyPair } from '../sandbox/windows';
import { changesOf, componentStack, entries } from '../support/openshift-stack';

describe("hosts that trust WMCO's key alone", () => {
  const key = generateKeyPair();
  const map = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: INSTANCES, namespace } };
  let sandbox: Sandbox<'one' | 'two'>;
  let stack: Stack;

  const declared = (name: 'one' | 'two', connection = {}) => {
    const { address, connection: live } = sandbox.hosts[name];
    return { address, connection: { port: live.port, ...connection } };
  };

  async function holdersOf(address: string) {
    const { managedFields } = (await sandbox.cluster.instances())!.metadata as any;
    return managedFields.filter(({ fieldsV1 }) => fieldsV1['f:data']?.[`f:${address}`]).map(({ manager }) => manager);
  }

  async function notedOwners() {
    const { metadata } = (await sandbox.cluster.api.get('Namespace', namespace))!;
    return Object.entries<string>(metadata.annotations ?? {})
      .filter(([annotation]) => annotation.startsWith('windows-nodes/entry-'))
      .map(([, note]) => JSON.parse(note).owner.split('/').at(-1))
      .sort();
  }

  beforeAll(async () => {
    const host = { preset: 'prepared', loginKey: false, authorizedKeys: [key.publicKey] } as const;
    sandbox = await startSandbox({ hosts: { one: host, two: host } });
    const hosts = { two: { ...declared('two'), retain: true } };
    stack = await componentStack(sandbox, 'entries', { privateKey: secret(key.privateKey), hosts });
    await stack.up();
  });
  afterAll(() => sandbox?.stop());

  test('take their entry from a patch that a killed up applied and never recorded', async () => {
    const { address } = sandbox.hosts.one;
    stack.configure({ hosts: { one: declared('one'), two: { ...declared('two'), retain: true } } });
    await stack.up({ args: ['--target', '**::windows-host-one'] });
    await sandbox.cluster
      .client('pulumi-kubernetes-0badf00d')
      .apply({ ...map, data: { [address]: 'username=Administrator' } });

    const { output } = await stack.up();

    expect(await holdersOf(address)).toEqual([expect.stringMatching(/^pulumi-kubernetes-(?!0badf00d)/)]);
    expect(output).not.toContain('host-entry-missing');
  });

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

  test('keep their entry and note when a retained host is replaced, with its wait', async () => {
    const holders = await holdersOf(sandbox.hosts.two.address);
    await stack.up({ args: ['--replace', '**::windows-host-two', '--replace', '**::windows-node-two'] });
    expect(await holdersOf(sandbox.hosts.two.address)).toEqual(holders);
    expect(await notedOwners()).toEqual(['windows-host-one', 'windows-host-two']);
  });

  test('take back a value that someone else changed, and then show no diff', async () => {
    const { cluster, hosts } = sandbox;
    const { address } = hosts.one;
    await kubectlApply(cluster, { ...map, data: { [address]: 'username=administrator' } });
    stack.configure({
      hosts: { one: { ...declared('one', { user: 'Administrator' }), abandon: true }, two: declared('two') },
    });

    expect(changesOf(await stack.up())).toContain('update windows-entry-one');

    expect((await cluster.instances())?.data[address]).toBe('username=Administrator');
    expect(changesOf(await stack.preview())).toEqual([]);
  });

  test('are not abandoned while the Secret is missing, and restored once it is back', async () => {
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
