/** Node hears of a signal or a deadline only when its event loop turns, so long computations pause to let it. */
import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate as loopTurn } from "node:timers/promises";
import { type Deadline, inTime, OutOfTime } from "./deadline.ts";

const TURN_MILLISECONDS = 25;

/** Not a variable, since the App has several reviews under way. */
const deadlines = new AsyncLocalStorage<Deadline>();
let lastTurn = performance.now();
let turning: Promise<void> | undefined;

/** Work that throws `OutOfTime` from its first pause after the deadline. Without one, that of the caller holds. */
export function cutOffBy<T>(deadline: Deadline | undefined, work: () => Promise<T>): Promise<T> {
  return deadline ? deadlines.run(deadline, work) : work();
}

/** Ask right before the work, with no `await` between: tasks that run side by side would all be told no at once. */
export function mustPause(): boolean {
  return performance.now() - lastTurn > TURN_MILLISECONDS;
}

export async function pause(): Promise<void> {
  turning ??= loopTurn().then(() => {
    turning = undefined;
    lastTurn = performance.now();
  });
  await turning;
  if (deadlines.getStore()?.hasPassed) throw new OutOfTime();
}

/** `flatMap`, with pauses. */
export async function flatMapInTurns<T, U>(items: Iterable<T>, work: (item: T) => readonly U[]): Promise<U[]> {
  const results: U[] = [];
  for (const item of items) {
    if (mustPause()) await pause();
    for (const result of work(item)) results.push(result);
  }
  return results;
}

/** One after the other. False if the deadline cut that short, which leaves what was done until then. */
export async function eachInTime<T>(items: Iterable<T>, work: (item: T) => Promise<void>): Promise<boolean> {
  const all = async (): Promise<true> => {
    for (const item of items) {
      if (mustPause()) await pause();
      await work(item);
    }
    return true;
  };
  return (await inTime(all())) ?? false;
}
