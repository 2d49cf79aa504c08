import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const GRACE_MILLISECONDS = 5000;

let controller: AbortController | undefined;
let status: number | undefined;

/** Aborts on Ctrl-C, so that processes and snapshots are removed before the exit. A second Ctrl-C exits at once. */
export function interruptionSignal(): AbortSignal {
  if (controller) return controller.signal;
  controller = new AbortController();
  for (const name of SIGNALS) {
    process.on(name, () => {
      if (status) process.exit(status);
      status = 128 + constants.signals[name];
      controller?.abort();
      setTimeout(() => process.exit(status), GRACE_MILLISECONDS).unref();
    });
  }
  return controller.signal;
}

/** The exit status that a shell expects after the signal that arrived, if one did. */
export function interruptionStatus(): number | undefined {
  return status;
}
