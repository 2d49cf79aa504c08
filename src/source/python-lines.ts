const TOKEN = /#.*|\\.?|"""|'''|["'()[\]{}]/g;

/** Follows brackets, strings and backslashes from line to line, to tell where a statement may start. */
export class LineScanner {
  private depth = 0;
  private quote = "";
  private continued = false;

  get atStatementStart(): boolean {
    return this.depth === 0 && this.quote === "" && !this.continued;
  }

  get inBrackets(): boolean {
    return this.depth > 0 && this.quote === "";
  }

  read(line: string): void {
    this.continued = false;
    TOKEN.lastIndex = 0;
    for (let match = TOKEN.exec(line); match; match = TOKEN.exec(line)) {
      const [token] = match;
      if (token === "\\") this.continued = true;
      else if (this.quote && token.startsWith(this.quote)) {
        TOKEN.lastIndex = match.index + this.quote.length;
        this.quote = "";
      } else if (this.quote && token.startsWith("#")) TOKEN.lastIndex = match.index + 1;
      else if (this.quote) continue;
      else if (/^["']/.test(token)) this.quote = token;
      else if ("([{".includes(token)) this.depth++;
      else if (")]}".includes(token)) this.depth = Math.max(0, this.depth - 1);
    }
    if (this.quote.length === 1 && !this.continued) this.quote = "";
  }
}
