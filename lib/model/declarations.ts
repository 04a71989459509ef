import { createHash } from 'node:crypto';
import { type Declaration, type Instances, managersOf } from './entries';
import { type Manifest, stringAt } from './manifest';

/**
 * A component's declaration of an entry, as JSON in an annotation of WMCO's Namespace. It is kept off the map itself,
 * of which every entry's patch stores a copy.
 */
export interface Note extends Pick<Declaration, 'owner' | 'address' | 'key'> {
  /** The field manager of the entry's patch. It is missing until the patch is known to be applied. */
  readonly manager?: string;
  /** The id of the resource that named the manager, so that a replaced one leaves its successor's entry alone. */
  readonly writer?: string;
  /** While `manager` is missing: who held the key before the patch. */
  readonly others?: readonly string[];
}

const PREFIX = 'windows-nodes/entry-';
const PULUMI_MANAGER = /^pulumi-kubernetes-/;

export function declarationAnnotation(owner: string): string {
  return PREFIX + createHash('sha256').update(owner).digest('hex').slice(0, 12);
}

/** A chart has no resource before each entry to write a note, so its patch marks the map with this. */
export function markOf(owner: string, key: string): Record<string, string> {
  return { [declarationAnnotation(owner)]: JSON.stringify({ owner, address: key, key } satisfies Note) };
}

/** One that cannot be read is left out. That only makes its entry look like someone else's. */
export function notesOf(object: Manifest | undefined): Note[] {
  return Object.entries(object?.metadata?.annotations ?? {}).flatMap(([annotation, text]) => {
    try {
      const note: unknown = annotation.startsWith(PREFIX) && JSON.parse(text);
      return ['owner', 'address', 'key'].every((field) => stringAt(note, field)) ? (note as Note) : [];
    } catch {
      return [];
    }
  });
}

/** What the map's marks and the Namespace's notes declare, each with its field managers. */
export function declarationsOf(instances: Instances, namespace: Manifest | undefined): Declaration[] {
  const managers = managersOf(instances);
  const [marks, notes] = [notesOf(instances), notesOf(namespace)];
  const named = (found: typeof managers): string[] => found.map(({ name }) => name);
  // An `up` can be killed before Pulumi records a patch's manager. With a second declaration, it could be either's.
  const newcomers = (note: Note): string[] =>
    [...marks, ...notes].some((other) => other !== note && other.key === note.key)
      ? []
      : named(managers.filter((it) => it.holdsKey(note.key))).filter(
          (name) => PULUMI_MANAGER.test(name) && note.others?.includes(name) === false,
        );
  const declaration = ({ owner, address, key }: Note, own: string[], applied = true): Declaration => ({
    owner,
    address,
    key,
    managers: own,
    applied,
  });
  return [
    ...marks.map((it) =>
      declaration(it, named(managers.filter((manager) => manager.annotates(declarationAnnotation(it.owner))))),
    ),
    ...notes.map((it) =>
      it.manager === undefined ? declaration(it, newcomers(it), false) : declaration(it, [it.manager]),
    ),
  ];
}
