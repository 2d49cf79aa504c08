import type { Tree } from "../change/tree.ts";
import type { Trial } from "../witness/trial.ts";

/** Anything shorter is in every file. */
const SHORTEST_QUOTE = 10;

const squeezed = (text: string): string => text.replace(/\s+/g, " ").trim();

/** What a quotation grounds, if it is there. */
export async function groundIn(
  { path, quote }: { path: string; quote: string },
  head: Tree,
  message = "",
): Promise<Pick<Trial, "ground" | "quote">> {
  const text = squeezed(quote.replace(/^\s*\+?\d+\| ?/gm, ""));
  const source = !path ? message : head.has(path) ? await head.text(path) : undefined;
  if (text.length < SHORTEST_QUOTE || !squeezed(source ?? "").includes(text)) return {};
  const isCall = /\w\(/.test(text) && !/^(def|class|assert|raise|if)\b/.test(text);
  return { ground: isCall ? "made" : "offered", quote: { path: path || undefined, text } };
}
