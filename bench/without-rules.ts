/**
 * dgr-hook with no repair rules, so that every patch of a traced finding is the language model's. Give it to score.py or
 * mutations.py as `--command "npx tsx bench/without-rules.ts --llm-model NAME --llm-url URL"`, with absolute paths.
 */
import { runCommandLine } from "../src/cli/main.ts";
import { STRATEGIES } from "../src/repair/strategies/all.ts";
import type { Strategy } from "../src/repair/strategy.ts";

(STRATEGIES as Strategy[]).length = 0;
process.exitCode = await runCommandLine(process.argv.slice(2));
