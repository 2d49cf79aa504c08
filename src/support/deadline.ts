import { setMaxListeners } from "node:events";

/** Work was ended by the clock, which says nothing about the code under review. */
export class OutOfTime extends Error {}

/** `setTimeout` fires at once past this. */
const LONGEST_WAIT = 2 ** 31 - 1;
const CLOSING_MILLISECONDS = 300;

/** A moment of wall time, in milliseconds since the epoch, at which its signal aborts with `OutOfTime`. */
export class Deadline {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;

  /** `reserve` is the milliseconds of it that were added for the last stage alone. */
  constructor(
    private moment = Infinity,
    private readonly reserve = 0,
  ) {
    setMaxListeners(0, this.signal);
    this.bringForward(moment);
  }

  /** Counts from the start of this process, and keeps time in hand for the report and the clean-up. */
  static forCommand(seconds: number, reserved = 0): Deadline {
    return new Deadline(performance.timeOrigin + (seconds + reserved) * 1000 - CLOSING_MILLISECONDS, reserved * 1000);
  }

  get millisecondsLeft(): number {
    return this.moment - Date.now();
  }

  /** The signal only hears of it when the event loop turns, which long computations keep it from doing. */
  get hasPassed(): boolean {
    return this.millisecondsLeft <= 0;
  }

  bringForward(moment: number): void {
    this.moment = Math.min(this.moment, moment);
    const abort = (): void => this.controller.abort(new OutOfTime());
    if (this.hasPassed) abort();
    else if (this.millisecondsLeft < LONGEST_WAIT) setTimeout(abort, this.millisecondsLeft).unref();
  }

  /** One that can be brought forward without moving this one. */
  copy(): Deadline {
    const copy = new Deadline(this.moment, this.reserve);
    this.signal.addEventListener("abort", () => copy.bringForward(0));
    return copy;
  }

  /** One that leaves the last stage its reserve, or else half of the time. */
  sooner(): Deadline {
    const copy = this.copy();
    copy.bringForward(this.reserve ? this.moment - this.reserve : Date.now() + this.millisecondsLeft / 2);
    return copy;
  }
}

/** Nothing if the task ran out of time. */
export function inTime<T>(task: Promise<T>): Promise<T | undefined> {
  return task.catch((error) => {
    if (error instanceof OutOfTime) return undefined;
    throw error;
  });
}
