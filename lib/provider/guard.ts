import type { GuardInputs } from '../model/openshift-resources';
import { connectCluster } from '../operations/cluster';
import { declareEntry, type Entry, undeclareEntry } from '../operations/openshift/entries';
import { dynamicProvider } from './lifecycle';

/** Follows every object of a chart. It is deleted before them, and so stops a destroy on the wrong cluster. */
export const provider = dynamicProvider<GuardInputs, object>({
  async create(inputs, _log, id) {
    const cluster = await connectCluster(inputs);
    for (const entry of entriesOf(inputs, id)) await declareEntry(cluster, entry);
    return {};
  },
  async update(state, inputs, _log, id) {
    const cluster = await connectCluster(inputs);
    const entries = entriesOf(inputs, id);
    for (const entry of entries) await declareEntry(cluster, entry);
    const dropped = entriesOf(state, id).filter(({ owner }) => !entries.some((it) => it.owner === owner));
    for (const entry of dropped) await undeclareEntry(cluster, entry);
    return {};
  },
  async delete(state, _log, id) {
    const cluster = await connectCluster(state);
    for (const entry of entriesOf(state, id)) await undeclareEntry(cluster, entry);
  },
});

function entriesOf({ namespace, entries }: GuardInputs, writer: string): Entry[] {
  return entries.map(({ key, ownerName, manager = '' }) => ({
    namespace,
    owner: ownerName,
    address: key,
    key,
    manager,
    writer,
  }));
}
