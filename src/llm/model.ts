/** What every way of reaching a language model offers. */

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}

export interface Question {
  messages: Message[];
  /** Of the answer, for servers that can hold a model to one. */
  schema: Record<string, unknown>;
  /** Tokens that a direct answer fits in, and the most that a model may take if it thinks first. */
  room: { usual: number; most: number };
}

export interface Tokens {
  sent: number;
  received: number;
}

export interface Reply {
  /** Nothing if the answer was refused or empty. */
  text?: string;
  /** Where the server counts them. */
  tokens?: Tokens;
}

export interface LanguageModel {
  /** Throws `NoAnswer`. */
  ask(question: Question, signal: AbortSignal): Promise<Reply>;
}

/** The message is ours: a server's own may quote the key. */
export class NoAnswer extends Error {}

export const LARGEST_ANSWER = 1_000_000;

/** Measured on numbered Python; prose has more to a token. */
export const CHARACTERS_IN_A_TOKEN = 3.3;
export const tokensIn = (text: string): number => Math.ceil(text.length / CHARACTERS_IN_A_TOKEN);

/** A whole conversation as one text, as a command reads it. */
export const promptOf = (messages: readonly Message[]): string =>
  `${messages.map(({ role, content }) => (role === "assistant" ? `Your last answer:\n${content}` : content)).join("\n\n")}\n`;
