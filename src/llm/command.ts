import { execa } from "execa";
import { LARGEST_ANSWER, type LanguageModel, NoAnswer, promptOf, type Question, type Reply } from "./model.ts";

/** A shell command of the user's, with the prompt on standard input and the answer on standard output. */
export class Command implements LanguageModel {
  constructor(
    private readonly command: string,
    private readonly folder: string | undefined,
  ) {}

  async ask({ messages }: Question, signal: AbortSignal): Promise<Reply> {
    // A group of its own, since ending the shell would leave the program that it started.
    const running = execa(this.command, {
      shell: true,
      cwd: this.folder,
      input: promptOf(messages),
      stderr: process.env.DGR_DEBUG ? "inherit" : "ignore",
      maxBuffer: LARGEST_ANSWER,
      detached: process.platform !== "win32",
      reject: false,
    });
    const end = (): void => {
      try {
        process.kill(-Number(running.pid), "SIGKILL");
      } catch {
        running.kill("SIGKILL");
      }
    };
    signal.addEventListener("abort", end);
    process.once("exit", end);
    const { failed, isMaxBuffer, exitCode, stdout } = await running;
    signal.removeEventListener("abort", end);
    process.off("exit", end);
    if (signal.aborted) throw new NoAnswer("the command did not answer in time");
    if (isMaxBuffer) throw new NoAnswer("the command's answer was too large");
    if (failed) throw new NoAnswer(`the command failed with status ${exitCode}; DGR_DEBUG=1 shows what it said`);
    return { text: stdout.trim() || undefined };
  }
}
