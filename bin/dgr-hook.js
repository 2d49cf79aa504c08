#!/usr/bin/env node
import { loadBundle } from "./bundle.js";

try {
  const { main } = await loadBundle();
  process.exitCode = await main(process.argv.slice(2));
} catch (error) {
  process.stderr.write(`dgr-hook: could not start: ${error instanceof Error ? error.message : error}\n`);
  process.exitCode = 2;
}
