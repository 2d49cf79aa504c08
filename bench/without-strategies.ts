/**
 * dgr-hook without one repair strategy, or without `all`, to see which cases need it. Give it to a benchmark as
 * `--command "npx tsx bench/without-strategies.ts carry-size"`, with absolute paths.
 */
import { runCommandLine } from "../src/cli/main.ts";
import { STRATEGIES } from "../src/repair/strategies/all.ts";
import type { Strategy } from "../src/repair/strategy.ts";

const [name, ...args] = process.argv.slice(2);
const kept = STRATEGIES.filter(({ id }) => name !== "all" && id !== name);
if (kept.length === STRATEGIES.length) throw new Error(`no strategy is named ${name}`);
(STRATEGIES as Strategy[]).splice(0, STRATEGIES.length, ...kept);
process.exitCode = await runCommandLine(args);
