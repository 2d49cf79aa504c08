import { createPrivateKey } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { isRunByGitHub } from "../github/hosts.ts";
import { UserError } from "../support/errors.ts";

/** Where `dgr-hook app --register` saves the App's credentials. */
export const ENVIRONMENT_FILE = "dgr-hook.env";

export interface Address {
  host: string;
  port: number;
}

export interface AppOptions extends Address {
  appId: number;
  privateKey: string;
  secret: string;
  apiUrl: string;
  /** How long a check waits for the workflow. */
  waitMs: number;
  sweepMs: number;
}

function amount(environment: NodeJS.ProcessEnv, name: string, usual: number, most: number): number {
  const value = Number(environment[name] || usual);
  if (!(value > 0 && value <= most)) throw new UserError(`${name} must be a number above 0 and up to ${most}`);
  return value;
}

export function addressOf(environment: NodeJS.ProcessEnv): Address {
  return { host: environment.HOST || "localhost", port: Math.ceil(amount(environment, "PORT", 3000, 65_535)) };
}

/** The site and the API of the host that is named as Probot names it. */
export function serverOf({ GHE_HOST, GHE_PROTOCOL }: NodeJS.ProcessEnv): { siteUrl: string; apiUrl: string } {
  const host = GHE_HOST || "github.com";
  if (isRunByGitHub(host)) {
    const site = host.toLowerCase().replace(/^api\.(?=.+\.ghe\.com$|github\.com$)/, "");
    return { siteUrl: `https://${site}`, apiUrl: `https://api.${site}` };
  }
  const siteUrl = `${GHE_PROTOCOL || "https"}://${host}`;
  if (host.includes("/") || !URL.canParse(siteUrl)) throw new UserError("GHE_HOST must be a host's name alone");
  return { siteUrl, apiUrl: `${siteUrl}/api/v3` };
}

function privateKeyOf({ PRIVATE_KEY = "", PRIVATE_KEY_PATH }: NodeJS.ProcessEnv): string {
  const given = PRIVATE_KEY_PATH ? readFileSync(PRIVATE_KEY_PATH, "utf8") : PRIVATE_KEY;
  const pem = given.includes("-----BEGIN") ? given.replaceAll("\\n", "\n") : Buffer.from(given, "base64").toString();
  try {
    return createPrivateKey(pem).export({ type: "pkcs8", format: "pem" }).toString();
  } catch {
    throw new UserError("PRIVATE_KEY, or the file at PRIVATE_KEY_PATH, must hold the App's key as PEM or its base64");
  }
}

export function readOptions(environment: NodeJS.ProcessEnv): AppOptions {
  const { WEBHOOK_SECRET: secret, APP_ID } = environment;
  // Without one, Probot would use "development", and accept anybody's deliveries.
  if (!secret?.trim() || secret === "development") {
    throw new UserError(
      "WEBHOOK_SECRET is not set to a secret: `dgr-hook app --register URL` makes an App that has one",
    );
  }
  if (!/^\d+$/.test(APP_ID ?? "")) throw new UserError("APP_ID must be the App's number");
  return {
    ...addressOf(environment),
    appId: Number(APP_ID),
    privateKey: privateKeyOf(environment),
    secret,
    apiUrl: serverOf(environment).apiUrl,
    waitMs: amount(environment, "DGR_WAIT_MINUTES", 60, 1440) * 60_000,
    sweepMs: amount(environment, "DGR_SWEEP_SECONDS", 300, 86_400) * 1000,
  };
}

/** Variables that are already set win. */
export function loadEnvironmentFile(): void {
  if (existsSync(ENVIRONMENT_FILE)) process.loadEnvFile(ENVIRONMENT_FILE);
}
