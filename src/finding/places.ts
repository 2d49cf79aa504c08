import type { Edit, Location } from "./finding.ts";

export function placeOf({ path, line, cell }: Location): string {
  return `${path}:${line}${cell ? ` (cell ${cell.index}, line ${cell.line})` : ""}`;
}

/** A notebook's edit counts the lines of its code, which the file may hold on fewer. */
export function placeOfEdit({ path, line, cell }: Edit): string {
  return cell ? `${path} (cell ${cell.index}, line ${cell.line})` : `${path}:${line}`;
}
