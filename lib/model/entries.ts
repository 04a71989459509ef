import { isIP } from 'node:net';
import { listAt, type Manifest, recordAt, stringAt, valueAt } from './manifest';
import { annotationOf, canonicalAddress, findNode, type HostTraces, nodeAddresses } from './node';
import { WMCO_NODE } from './wmco';

/** The live `windows-instances` ConfigMap, or nothing when the cluster has none. */
export type Instances = Manifest | undefined;

/** One stack's declaration of an entry. */
export interface Declaration {
  readonly owner: string;
  readonly address: string;
  /** The entry's key. It differs from the address when the host was already listed under another. */
  readonly key: string;
  /** The field managers of its patches. All but one were left behind by a lost state or a killed `up`. */
  readonly managers: readonly string[];
  /** False until its patch is known to have been applied. */
  readonly applied: boolean;
}

/** The entries, and which stacks declare them. */
export interface Listed {
  readonly instances: Instances;
  readonly declarations: readonly Declaration[];
}

/** With this annotation, a patch takes a field from a manager that holds another value. */
export const PATCH_FORCE = 'pulumi.com/patchForce';

export function entryKeys(instances: Instances): string[] {
  return Object.keys(recordAt(instances, 'data'));
}

export function entryUser(instances: Instances, key: string): string | undefined {
  return /^username=(.+)$/.exec(stringAt(instances, 'data', key) ?? '')?.[1];
}

/** The live keys that stand for a host, by any of its addresses. */
export function entriesOf(instances: Instances, nodes: readonly Manifest[], host: HostTraces): string[] {
  const node = findNode(nodes, host);
  // A clone answers to its sibling's name, and must not be taken for it.
  const strangers = new Set(nodes.filter((other) => other !== node).flatMap(nodeAddresses));
  const reported = (host.reported ?? []).filter((it) => isIP(it) || !strangers.has(it));
  const aliases = new Set([...host.declared, ...reported, ...(node ? nodeAddresses(node) : [])].map(canonicalAddress));
  return entryKeys(instances).filter((key) => aliases.has(canonicalAddress(key)));
}

/**
 * Whether WMCO may start on a host at any moment, so that its name and shell must stay. A host whose Node is done
 * is either joined, which protects it too, or was rebuilt and is free to be prepared again.
 */
export function awaitsOperator(instances: Instances, nodes: readonly Manifest[], host: HostTraces): boolean {
  return entriesOf(instances, nodes, host).length > 0 && !annotationOf(findNode(nodes, host), WMCO_NODE.version);
}

/** A field manager of `windows-instances`. An entry stays for as long as any manager holds it. */
export interface Manager {
  readonly name: string;
  holdsKey(key: string): boolean;
  annotates(annotation: string): boolean;
}

export function managersOf(instances: Instances): Manager[] {
  return listAt(instances, 'metadata', 'managedFields').map((fields) => ({
    name: stringAt(fields, 'manager') ?? '',
    holdsKey: (key) => valueAt(fields, 'fieldsV1', 'f:data', `f:${key}`) !== undefined,
    annotates: (annotation) =>
      valueAt(fields, 'fieldsV1', 'f:metadata', 'f:annotations', `f:${annotation}`) !== undefined,
  }));
}

/** Whether an entry's patch has to change a listed value. One that has done so goes on forcing, and shows no diff. */
export function mustForce(instances: Instances, key: string, value: string): boolean {
  const listed = stringAt(instances, 'data', key) ?? value;
  return (
    listed !== value || managersOf(instances).some((manager) => manager.annotates(PATCH_FORCE) && manager.holdsKey(key))
  );
}

/** What a retained host's manager is renamed to start with, which leaves its entry as if made by hand. */
export const RETAINED_MANAGER = 'windows-nodes-retained';

/** Whether a manager is a person's tool, which will never come back for its entry. The console sends `Mozilla`. */
export function isHandMade(manager: string): boolean {
  return /^(kubectl|oc(\.exe)?$|Mozilla$|before-first-apply$)/.test(manager) || manager.startsWith(RETAINED_MANAGER);
}

/** Who holds an entry, each as the declaration's name or else the field manager's. */
export function holdersOf({ instances, declarations }: Listed, key: string): { name: string; declaration: boolean }[] {
  return managersOf(instances)
    .filter((manager) => manager.holdsKey(key))
    .map((manager) => {
      const owner = declarations.find((it) => it.managers.includes(manager.name))?.owner;
      return { name: owner ?? manager.name, declaration: owner !== undefined };
    });
}

export function describeHolders(listed: Listed, key: string): string {
  const names = holdersOf(listed, key).map((it) => (it.declaration ? it.name : `the field manager "${it.name}"`));
  return [...new Set(names)].join(' and ') || 'an unknown owner';
}
