import { Sandbox, secret, startSandbox } from '../sandbox';
import type { Run, Stack } from '../sandbox/pulumi';
import { operator } from './host';
import { LATENCY_MS } from './measure';

export interface Fleet {
  readonly size: number;
  /** Whether each host is declared with a login key and a host key of its own. Otherwise all trust WMCO's key. */
  readonly ownKeys?: boolean;
}

/** Lends some work a new cluster, fresh hosts, and the root stack with all of them declared. */
export async function withFleet<T>(
  { size, ownKeys }: Fleet,
  work: (stack: Stack, sandbox: Sandbox) => Promise<T>,
): Promise<T> {
  const names = Array.from({ length: size }, (_, index) => `win-${String(index + 1).padStart(3, '0')}`);
  const host = { latencyMs: LATENCY_MS, ...(!ownKeys && { loginKey: false, authorizedKeys: [operator.publicKey] }) };
  const sandbox = await startSandbox({ hosts: Object.fromEntries(names.map((name) => [name, host])) });
  try {
    const hosts = Object.entries(sandbox.hosts).map(([name, { address, connection }]) => [
      name,
      { address, connection: { port: connection.port } },
    ]);
    const config = ownKeys ? {} : { privateKey: secret(operator.privateKey), hosts: Object.fromEntries(hosts) };
    return await work(await sandbox.stack('bench', { project: 'windows-nodes', config }), sandbox);
  } finally {
    await sandbox.stop();
  }
}

/** A run that skipped a host would look fast. */
export function requireInspected({ steps }: Run, size: number): void {
  const inspections = steps
    .filter(({ type }) => type.endsWith(':Host'))
    .map(({ newState }) => JSON.parse(newState?.inputs?.inspection ?? 'null'));
  const missed = inspections.filter((inspection) => inspection?.status !== 'inspected');
  if (inspections.length !== size || missed.length > 0) {
    throw new Error(
      `${inspections.length - missed.length} of ${size} hosts were inspected: ${JSON.stringify(missed[0])}`,
    );
  }
}
