import { dirname } from "node:path";
import { quoted } from "../../support/shell.ts";

const OPENING = "# >>> dgr-hook 1: `dgr-hook uninstall` removes these lines >>>";
const CLOSING = "# <<< dgr-hook <<<";
const BLOCK = /^# >>> dgr-hook \d+:[\s\S]*?^# <<< dgr-hook <<<\r?\n?/m;
const SHELL = /^#!.*\b(sh|bash|dash|zsh|ksh)\b/;

export type HookName = "pre-commit" | "pre-merge-commit" | "pre-push";

/** The name that a hook gets when lines cannot be added to it. Ours then runs it. */
export const earlierName = (name: HookName): string => `${name}.before-dgr-hook`;
export const EMPTY_SCRIPT = "#!/bin/sh\n";

export interface Launch {
  name: HookName;
  /** This installation, for a project that has none of its own. */
  fallback?: { node?: string; launcher: string };
  python?: string;
  runsEarlierHook: boolean;
}

/** Git lists the pushed refs on standard input, where whatever runs after us must find them too. */
const REPLAY_REFS = ['if [ -n "$dgr_refs" ]; then exec <<DGR_REFS', "$dgr_refs", "DGR_REFS", "fi"];

/**
 * Graphical git clients often start hooks without the folder that holds Node. The shell is asked for its own name for
 * that folder, since the colon of `C:\…` would split it in two.
 */
function addingNode(node: string): string {
  return `  if dgr_node=$(cd ${quoted(dirname(node))} 2>/dev/null && pwd -P); then PATH="$PATH:$dgr_node"; fi`;
}

function block({ name, fallback, python, runsEarlierHook }: Launch): string {
  const isPush = name === "pre-push";
  const args = [isPush ? "pre-push" : "--hook", ...(python ? ["--python", quoted(python)] : [])].join(" ");
  const earlier = `"$(dirname "$0")/${earlierName(name)}"`;
  return [
    OPENING,
    ...(isPush ? ["dgr_refs=$(cat)", 'echo "$dgr_refs" | ('] : ["("]),
    ...(fallback?.node ? [addingNode(fallback.node)] : []),
    `  for dgr in node_modules/.bin/dgr-hook ${fallback ? `${quoted(fallback.launcher)} ` : ""}"$(command -v dgr-hook)"; do`,
    `    if [ -x "$dgr" ]; then exec "$dgr" ${args}; fi`,
    "  done",
    `  echo "dgr-hook is not installed, so this ${isPush ? "push" : "commit"} was not checked" >&2`,
    ") || exit $?",
    ...(isPush ? REPLAY_REFS : []),
    ...(runsEarlierHook ? [`if [ -x ${earlier} ]; then ${earlier} "$@" || exit $?; fi`] : []),
    `${CLOSING}\n`,
  ].join("\n");
}

export function hasBlock(script: string): boolean {
  return BLOCK.test(script);
}

export function withoutBlock(script: string): string {
  return script.replace(BLOCK, "");
}

/** A script with no `#!` line is run by the shell too. */
export function isShellScript(script: string): boolean {
  return script.startsWith("#!") ? SHELL.test(script) && script.includes("\n") : !script.includes("\0");
}

/**
 * Our lines go first, since a script may end in `exec` or `exit`. Scripts are Latin-1 strings, which keeps the bytes
 * of one in any encoding.
 */
export function withBlock(script: string, launch: Launch): string {
  const lines = Buffer.from(block(launch)).toString("latin1");
  if (hasBlock(script)) return script.replace(BLOCK, () => lines);
  const start = script.startsWith("#!") ? script.indexOf("\n") + 1 : 0;
  return script.slice(0, start) + lines + script.slice(start);
}
