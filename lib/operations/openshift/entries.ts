import type { Cluster } from '../../cluster/client';
import { instancesRef, readDeclarations } from '../../cluster/fleet';
import { KINDS, ref } from '../../cluster/kinds';
import { type Declaration, declarationAnnotation, formatDeclaration } from '../../model/declarations';
import { describeHolders, type Instances, isHandMade, managersOf, RETAINED_MANAGER } from '../../model/entries';
import { listAt, type Manifest, recordAt, stringAt } from '../../model/manifest';

/** A declaration, in the namespace of its WMCO. */
export interface Entry extends Declaration {
  readonly namespace: string;
}

type ManagedFields = { manager: string; time?: Date; fieldsV1: Record<string, Record<string, unknown> | undefined> };

/**
 * Notes whose an entry is, once its patch has been applied. A manager that the same declaration had before was left
 * behind by a lost state or a replacement, and loses its hold.
 */
export async function declareEntry(cluster: Cluster, entry: Entry): Promise<void> {
  await takeEntry(cluster, entry, (await noteOf(cluster, entry))?.manager);
  await writeNote(cluster, entry, formatDeclaration(entry));
}

/** Prepares for the deletion of an entry's patch. A retained entry stays, as if it had been made by hand. */
export async function undeclareEntry(cluster: Cluster, entry: Entry, { retain = false } = {}): Promise<void> {
  const note = await noteOf(cluster, entry);
  const succeeded = note !== undefined && note.writer !== entry.writer;
  if (succeeded && note.manager === entry.manager) return;
  await (retain ? leaveEntry(cluster, entry) : takeEntry(cluster, entry));
  if (note && !succeeded) await dropNote(cluster, entry);
}

/** For an owner that has changed its name, while its patch stays. */
export function dropNote(cluster: Cluster, entry: Entry): Promise<void> {
  return writeNote(cluster, entry, null);
}

export async function nameHolders(
  cluster: Cluster,
  namespace: string,
  instances: Instances,
  key: string,
): Promise<string> {
  return describeHolders({ instances, declarations: await readDeclarations(cluster, namespace) }, key);
}

async function noteOf(cluster: Cluster, { namespace, owner }: Entry): Promise<Declaration | undefined> {
  return (await readDeclarations(cluster, namespace)).find((note) => note.owner === owner);
}

async function writeNote(cluster: Cluster, { namespace, owner }: Entry, text: string | null): Promise<void> {
  await cluster.patch(ref(KINDS.Namespace, namespace), {
    metadata: { annotations: { [declarationAnnotation(owner)]: text } },
  });
}

/**
 * Makes sure that deleting a declaration's patch withdraws its entry. An entry stays while any field manager holds
 * it, so it is taken from kubectl and the console. Other stacks and GitOps controllers keep their hold.
 */
async function takeEntry(cluster: Cluster, entry: Entry, predecessor?: string): Promise<void> {
  await cluster.edit(instancesRef(entry.namespace), (live) => {
    const holders = managersOf(live).flatMap((it) => (it.holdsKey(entry.key) ? it.name : []));
    // Taking the entry from its last manager would leave one that nothing can withdraw.
    if (!holders.includes(entry.manager)) return undefined;
    const others = holders.filter((name) => name !== entry.manager);
    const orphan = others.find((name) => name === predecessor);
    const handMade = others.filter(isHandMade);
    if (orphan === undefined && handMade.length === 0) return undefined;
    const managedFields = managedFieldsOf(live).filter(({ manager }) => manager !== orphan);
    for (const { manager, fieldsV1 } of managedFields) {
      if (handMade.includes(manager)) delete fieldsV1['f:data']?.[`f:${entry.key}`];
    }
    return { metadata: { managedFields } };
  });
}

/** Hands an entry to a manager from which a later declaration can take it. */
async function leaveEntry(cluster: Cluster, { namespace, manager }: Entry): Promise<void> {
  await cluster.edit(instancesRef(namespace), (live) => {
    const managedFields = managedFieldsOf(live);
    const own = managedFields.find((fields) => fields.manager === manager);
    if (!own) return undefined;
    own.manager = `${RETAINED_MANAGER}-${own.manager.split('-').at(-1)}`;
    return { metadata: { managedFields } };
  });
}

/** A copy to edit, with the dates that the client expects. */
function managedFieldsOf(live: Manifest): ManagedFields[] {
  return structuredClone(listAt(live, 'metadata', 'managedFields')).map((fields) => {
    const time = stringAt(fields, 'time');
    return { ...recordAt(fields), time: time ? new Date(time) : undefined } as ManagedFields;
  });
}
