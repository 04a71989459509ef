/**
 * Registers resources without the stack trace that Pulumi would store with each, which is over a kilobyte of this
 * library's frames. Pulumi has no option for that. It reads the trace from a bare `Error`, so only those are blanked.
 */
export function withoutStackTraces<Result>(register: () => Result): Result {
  // eslint-disable-next-line @typescript-eslint/unbound-method -- V8 calls it without a receiver
  const usual = Error.prepareStackTrace as typeof Error.prepareStackTrace | undefined;
  Error.prepareStackTrace = (error, frames): unknown =>
    error.message === '' ? error.name : (usual?.(error, frames) ?? [error, ...frames].map(String).join('\n    at '));
  try {
    return register();
  } finally {
    Error.prepareStackTrace = usual as typeof Error.prepareStackTrace;
  }
}
