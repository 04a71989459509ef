import type { NodeWaitInputs, NodeWaitOutputs } from '../model/openshift-resources';
import { WMCO } from '../model/wmco';
import { connectCluster } from '../operations/cluster';
import { declareEntry, dropNote, type Entry, undeclareEntry } from '../operations/openshift/entries';
import { awaitJoin, warnIfStillListed } from '../operations/openshift/join';
import type { Log } from '../operations/wait';
import { dynamicProvider, isUnknown, Unfinished } from './lifecycle';

type State = NodeWaitInputs & NodeWaitOutputs;

/** Follows a host's entry. It is deleted before the entry, so it also stops a destroy on the wrong cluster. */
export const provider = dynamicProvider<NodeWaitInputs, NodeWaitOutputs>({
  // A preview knows nothing of a host that it updates, and almost no update makes it another machine.
  diff: (_state, inputs, changed) =>
    changed.every((key) => key === 'host' && isUnknown(inputs.host)) ? { changes: false } : {},
  create: (inputs, log, id) => join(inputs, undefined, log, id),
  update: (state, inputs, log, id) => join(inputs, state, log, id),
  delete: async (state, _log, id) => undeclareEntry(await connectCluster(state), entryOf(state, id), state),
});

async function join(inputs: NodeWaitInputs, state: State | undefined, log: Log, id: string): Promise<NodeWaitOutputs> {
  const cluster = await connectCluster(inputs);
  const entry = entryOf(inputs, id);
  await declareEntry(cluster, entry);
  if (state && state.ownerName !== inputs.ownerName) await dropNote(cluster, entryOf(state, id));
  if (state && state.entry !== inputs.entry) await warnIfStillListed(cluster, entry.namespace, state.entry, log);
  if (state?.node && state.entry === inputs.entry && state.host === inputs.host) return { node: state.node };
  try {
    return { node: await awaitJoin(cluster, inputs, log) };
  } catch (error) {
    throw new Unfinished(error, {});
  }
}

function entryOf(wait: NodeWaitInputs, writer: string): Entry {
  const { namespace = WMCO.namespace, ownerName, entry, address = entry, manager = '' } = wait;
  return { namespace, owner: ownerName, address, key: entry, manager, writer };
}
