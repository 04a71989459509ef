import { entriesOf, entryKeys, entryUser, holdersOf, isHandMade } from '../../model/entries';
import type { Finding } from '../../model/finding';
import type { Inspection } from '../../model/inspection';
import { findNode, type HostTraces, isListedNode, nodeName } from '../../model/node';
import type { ClusterSnapshot } from '../../model/snapshot';
import { fleetFinding } from '../../rules/fleet';

type Live = Pick<ClusterSnapshot, 'instances' | 'declarations' | 'nodes'>;

export function tracesOf(address: string, inspection: Inspection | undefined): HostTraces {
  if (inspection?.status !== 'inspected') return { declared: [address] };
  return { declared: [address], reported: inspection.identity.addresses, joined: inspection.joined };
}

/** The key under which a host is already listed. Its own earlier key does not count once its address has changed. */
export function listedKey(live: Live, owner: string, host: HostTraces): string | undefined {
  const { instances, nodes } = live;
  const [address] = host.declared;
  const keys = entryKeys(instances);
  const declarations = live.declarations.filter(({ key }) => keys.includes(key));
  const own = declarations.find((it) => it.owner === owner);
  if (own && own.address === address) return own.key;
  return (
    declarations.find((it) => it.address === address)?.key ??
    keys.find((key) => key === address) ??
    entriesOf(instances, nodes, host).find((key) => key !== own?.key)
  );
}

export interface Listing {
  readonly owner: string;
  /** What the owner names of the same stack start with. */
  readonly stack: string;
  readonly key: string;
  readonly user?: string;
  readonly host: HostTraces;
}

/** What stands in the way of a host's entry being its only one, and its own. */
export function checkListing(live: Live, { owner, stack, key, user, host }: Listing): Finding[] {
  const { instances, nodes } = live;
  const listedUser = entryUser(instances, key);
  const rivals = holdersOf(live, key).filter(({ name, declaration }) =>
    declaration ? !name.startsWith(stack) : !isHandMade(name),
  );
  const own = live.declarations.find((it) => it.owner === owner);
  const keys = entriesOf(instances, nodes, host).filter((it) => it === key || it !== own?.key);
  const node = findNode(nodes, host);
  const unmatched = entryKeys(instances).filter((it) => !findNode(nodes, { declared: [it] }));
  const findings = [
    user &&
      listedUser &&
      user !== listedUser &&
      rivals.length > 0 &&
      fleetFinding(
        'host-listed-otherwise',
        `${rivals[0]?.name} lists ${key} with the user "${listedUser}", not "${user}"`,
      ),
    keys.length > 1 && fleetFinding('host-listed-twice', `windows-instances lists it as ${keys.join(' and as ')}`),
    node &&
      isListedNode(node) &&
      keys.length === 0 &&
      !own &&
      unmatched.some((it) => /[a-z]/i.test(it)) &&
      fleetFinding(
        'host-listed-by-alias',
        `its Node ${nodeName(node)} matches no entry by address, so it may be listed as ${unmatched.join(' or ')}`,
      ),
    own?.applied &&
      own.key === key &&
      !entryKeys(instances).includes(own.key) &&
      fleetFinding('host-entry-missing', `its entry ${own.key} was removed from windows-instances by someone else`),
  ];
  return findings.filter((it) => !!it);
}
