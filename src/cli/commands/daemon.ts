import type { Command } from "commander";

export function addDaemonCommand(program: Command): void {
  program
    .command("daemon")
    .description("manage the resident process that keeps the framework imported")
    .command("stop")
    .description("end it now; the next check starts another")
    .action(async () => {
      const { stopResidents } = await import("../../trace/resident.ts");
      const count = await stopResidents();
      const stopped = count === 1 ? "Stopped the resident process." : `Stopped ${count} resident processes.`;
      process.stdout.write(`${count === 0 ? "No resident process is running." : stopped}\n`);
    });
}
