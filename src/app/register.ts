/** GitHub's manifest flow: one press in the browser makes an App from app.yml, and its credentials come back here. */
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { parse } from "yaml";
import { connectTo } from "../github/connection.ts";
import { messageOf, UserError } from "../support/errors.ts";
import { packageRoot } from "../support/locations.ts";
import { addressOf, ENVIRONMENT_FILE, serverOf } from "./options.ts";

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function formPage(target: string, manifest: object): string {
  return `<!doctype html><title>Register dgr-hook</title><form method="post" action="${escaped(target)}">
<input type="hidden" name="manifest" value="${escaped(JSON.stringify(manifest))}">
<button>Register dgr-hook on GitHub</button></form>`;
}

/** Returns the page on which the App is installed. */
async function saveCredentials(apiUrl: string, code: string): Promise<string> {
  const { data } = await connectTo(apiUrl).rest.apps.createFromManifest({ code });
  const variables = {
    APP_ID: data.id,
    WEBHOOK_SECRET: data.webhook_secret,
    PRIVATE_KEY: Buffer.from(data.pem).toString("base64"),
    GHE_HOST: process.env.GHE_HOST,
    GHE_PROTOCOL: process.env.GHE_PROTOCOL,
  };
  const lines = Object.entries(variables).flatMap(([name, value]) => (value ? [`${name}=${value}\n`] : []));
  writeFileSync(ENVIRONMENT_FILE, lines.join(""), { mode: 0o600, flag: "wx" });
  return `${data.html_url}/installations/new`;
}

export async function register(publicUrl: string, organisation: string | undefined): Promise<void> {
  if (!/^https?:\/\//.test(publicUrl) || !URL.canParse(publicUrl)) {
    throw new UserError(`--register: ${publicUrl} is not an http or https URL`);
  }
  if (existsSync(ENVIRONMENT_FILE)) throw new UserError(`${ENVIRONMENT_FILE} already holds an App's credentials`);
  const { siteUrl, apiUrl } = serverOf(process.env);
  const { port } = addressOf(process.env);
  const here = `http://localhost:${port}`;
  const state = randomBytes(16).toString("hex");
  const owner = organisation ? `/organizations/${encodeURIComponent(organisation)}` : "";
  const manifest = {
    ...parse(readFileSync(join(packageRoot, "app.yml"), "utf8")),
    url: publicUrl,
    hook_attributes: { url: `${publicUrl.replace(/\/+$/, "")}/api/github/webhooks` },
    redirect_url: `${here}/registered`,
  };

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "/", here);
    if (searchParams.get("state") !== state) return void response.writeHead(404).end();
    if (pathname !== "/registered") {
      const page = formPage(`${siteUrl}${owner}/settings/apps/new?state=${state}`, manifest);
      return void response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(page);
    }
    try {
      const location = await saveCredentials(apiUrl, searchParams.get("code") ?? "");
      response.writeHead(302, { location, connection: "close" }).end();
      process.stdout.write(
        `Saved the credentials in ${ENVIRONMENT_FILE}; keep it out of git. Now run \`dgr-hook app\`.\n`,
      );
      server.close();
    } catch (error) {
      response.writeHead(502, { "content-type": "text/plain" }).end(`The App was not registered: ${messageOf(error)}`);
    }
  });
  await once(server.listen(port, "localhost"), "listening");
  process.stdout.write(`Open ${here}/?state=${state} to register the App.\n`);
  await once(server, "close");
}
