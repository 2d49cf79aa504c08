import type { Severity } from "../finding/finding.ts";
import type { RuleName } from "../finding/rules.ts";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** A tensor to make up. Integer tensors hold values from 0 to below `high`. */
export interface TensorSetting {
  shape: number[];
  dtype?: string;
  high?: number;
}

/** How to build and call one model, as in `[models."models/net.py:Net"]`. */
export interface ModelSetting {
  path: string;
  /** A class, or a function that returns the model. */
  name: string;
  args?: Record<string, Json>;
  /** By the name of the parameter of `forward`. */
  inputs?: Record<string, TensorSetting | { value: Json }>;
  /** In place of `args` and `inputs`: a function that returns the model and a batch. */
  harness?: { path: string; name: string };
}

/** What one source says about a language model: the flags, the user's settings or the repository's. */
export interface LlmWishes {
  model?: string;
  baseUrl?: string;
  /** The name of the environment variable that holds the key, if the server needs one. */
  keyVariable?: string;
  /** In place of a server. A repository cannot name one. */
  command?: string;
  /** Where that starts, if not in the current folder. */
  commandFolder?: string;
  /** Whether it reviews the change. Without this it is only asked for patches. */
  review?: boolean;
  /** For all the requests of one check, sent and received. */
  tokens?: number;
  /** For each answer. */
  seconds?: number;
}

/** Less would not hold the instructions and an answer. */
export const FEWEST_TOKENS = 4000;

/** The language model of a check. */
export interface LlmSetting extends LlmWishes {
  model: string;
  /** Why it may not be asked. */
  refusal?: string;
}

/** A finding by what survives edits elsewhere in its file: `source` is its cause's first line. */
export interface BaselineEntry {
  rule: string;
  path: string;
  source: string;
}

/** A project's configuration, validated and with its defaults filled in. */
export interface Settings {
  include: string[];
  exclude: string[];
  /** `seconds` and `memoryMb` are for each model, the others for a whole run of the git hook and for any other. */
  limits: { seconds: number; memoryMb: number; hookSeconds?: number; runSeconds?: number };
  severity: Partial<Record<RuleName, Severity | "off">>;
  models: ModelSetting[];
  llm?: LlmWishes;
  /** Findings that the project has accepted for now. */
  baseline?: BaselineEntry[];
}

export const DEFAULT_SETTINGS: Settings = {
  include: [],
  exclude: [],
  limits: { seconds: 60, memoryMb: 4096 },
  severity: {},
  models: [],
};
