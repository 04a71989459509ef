import { createHash } from 'node:crypto';
import type { Manifest } from './manifest';

/**
 * One stack's declaration of an entry in `windows-instances`. It is noted on WMCO's Namespace, because every entry's
 * patch stores a copy of whatever the map itself holds.
 */
export interface Declaration {
  readonly owner: string;
  readonly address: string;
  /** The entry's key. It differs from the address when the host was already listed under another. */
  readonly key: string;
  /** The field manager of the entry's patch. */
  readonly manager: string;
  /** The id of the resource that wrote the note, so that a replaced one leaves its successor's alone. */
  readonly writer: string;
}

const PREFIX = 'windows-nodes/entry-';

export function declarationAnnotation(owner: string): string {
  return PREFIX + createHash('sha256').update(owner).digest('hex').slice(0, 12);
}

export function formatDeclaration({ owner, address, key, manager, writer }: Declaration): string {
  return [address, key, manager, writer, owner].join(' ');
}

export function declarationsOf(namespace: Manifest | undefined): Declaration[] {
  return Object.entries(namespace?.metadata?.annotations ?? {})
    .filter(([annotation]) => annotation.startsWith(PREFIX))
    .map(([, value]) => {
      const [address = '', key = '', manager = '', writer = '', ...owner] = value.split(' ');
      return { address, key, manager, writer, owner: owner.join(' ') };
    });
}
