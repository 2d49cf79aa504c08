/** A code cell's source, or any other cell whole. */
type Cell = string | Record<string, unknown>;

export interface NotebookLayout {
  /** Sources as one string, where Jupyter writes a list of lines. */
  stringSources?: boolean;
  /** 0 puts the whole file on one line. */
  indent?: number;
  /** Lines printed by each code cell. */
  outputs?: string[];
}

/** A notebook as Jupyter saves it. */
export function notebookOf(cells: Cell[], { stringSources, indent = 1, outputs = [] }: NotebookLayout = {}): string {
  const saved = cells.map((cell) =>
    typeof cell !== "string"
      ? cell
      : {
          cell_type: "code",
          execution_count: null,
          metadata: {},
          outputs: outputs.map((text) => ({ name: "stdout", output_type: "stream", text: [text] })),
          source: stringSources ? cell : (cell.match(/[^\n]*\n|[^\n]+/g) ?? []),
        },
  );
  const metadata = { kernelspec: { display_name: "Python 3", language: "python", name: "python3" } };
  return `${JSON.stringify({ cells: saved, metadata, nbformat: 4, nbformat_minor: 4 }, null, indent)}\n`;
}
