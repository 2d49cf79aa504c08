/** A stateful GitHub on the loopback interface, laid out as an Enterprise Server. */
import { createPublicKey, generateKeyPairSync, verify } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Contents } from "./git.ts";
import { runQuery } from "./graphql.ts";
import { matchOperation } from "./openapi.ts";
import { OPERATIONS, Paged, Refusal } from "./operations.ts";
import { asDescribed } from "./replies.ts";
import { APP, State, type User } from "./state.ts";

export const TOKENS = { write: "actions-write-token", read: "actions-read-token", app: "installation-token" };
export const WEBHOOK_SECRET = "the-test-secret";
export const PRIVATE_KEY = generateKeyPairSync("rsa", { modulusLength: 2048 })
  .privateKey.export({ type: "pkcs1", format: "pem" })
  .toString();

const ACTIONS: User = { login: "github-actions[bot]", type: "Bot" };
const APP_USER: User = { login: `${APP.slug}[bot]`, type: "Bot" };
const USERS = { [TOKENS.write]: ACTIONS, [TOKENS.read]: ACTIONS, [TOKENS.app]: APP_USER };
const AS_THE_APP = /^apps\/(get-authenticated|list-installations|create-installation-access-token)$/;

/** "after" lets the request take effect and then loses its answer. */
export type Fault = "before" | "after" | Refusal | undefined;

function isSignedByApp(jwt: string): boolean {
  const [header, claims, signature = ""] = jwt.split(".");
  const signed = Buffer.from(`${header}.${claims}`);
  return verify("sha256", signed, createPublicKey(PRIVATE_KEY), Buffer.from(signature, "base64url"));
}

export class LoopbackGitHub extends State {
  /** Requests that GitHub's descriptions do not allow, or that this server does not know. Tests expect none. */
  readonly violations: string[] = [];
  readonly calls: { operation: string; method: string; at: number }[] = [];
  /** GitHub may send fewer than were asked for. */
  largestPage = 100;
  faultOf: (operation: string) => Fault = () => undefined;
  host = "";
  private readonly server = createServer((request, response) => void this.serve(request, response));

  static async start(files: Contents): Promise<LoopbackGitHub> {
    const github = new LoopbackGitHub(files);
    await once(github.server.listen(0, "127.0.0.1"), "listening");
    github.host = `127.0.0.1:${(github.server.address() as AddressInfo).port}`;
    return github;
  }

  get apiUrl(): string {
    return `http://${this.host}/api/v3`;
  }

  /** The operations that changed something, or tried to. */
  get writes(): string[] {
    const isWrite = ({ method, operation }: { method: string; operation: string }) =>
      method !== "GET" && operation !== "query" && !AS_THE_APP.test(operation);
    return this.calls.filter(isWrite).map(({ operation }) => operation);
  }

  failOnce(operation: string, fault: Fault): void {
    this.faultOf = (called) => {
      if (called !== operation) return undefined;
      this.faultOf = () => undefined;
      return fault;
    };
  }

  stop(): void {
    this.server.close().closeAllConnections();
    this.git.remove();
  }

  private violate(status: number, message: string): never {
    this.violations.push(message);
    throw new Refusal(status, message);
  }

  private route(method: string, url: URL, body: never): { operation: string; perform(user: User): unknown } {
    if (url.pathname === "/api/graphql") {
      const perform = (user: User) => {
        const result = runQuery(this, user, body);
        return "data" in result ? result : this.violate(400, String(result.errors));
      };
      return { operation: (body as { query: string }).query.startsWith("mutation") ? "mutation" : "query", perform };
    }
    const match = matchOperation(method, url.pathname.replace(/^\/api\/v3/, ""), url.searchParams, body);
    if (match?.violation) this.violate(422, `${match.operationId}: ${match.violation}`);
    if (match?.operationId === "apps/create-from-manifest") {
      const app = { ...APP, pem: PRIVATE_KEY, webhook_secret: WEBHOOK_SECRET, html_url: `http://${this.host}/apps/x` };
      return { operation: match.operationId, perform: () => app };
    }
    const handler = match && OPERATIONS[match.operationId];
    if (!match || !handler) this.violate(404, `${method} ${url.pathname} is unknown`);
    const { operationId: operation, parameters } = match;
    return { operation, perform: (user) => handler({ state: this, user, parameters, body }) };
  }

  private userOf({ headers, method }: IncomingMessage, operation: string): User {
    const token = headers.authorization?.split(" ")[1] ?? "";
    if (operation === "apps/create-from-manifest") return APP_USER;
    const user = AS_THE_APP.test(operation) ? isSignedByApp(token) && APP_USER : USERS[token];
    if (!user) throw new Refusal(401, "Bad credentials");
    if (token === TOKENS.read && method !== "GET" && operation !== "query") {
      throw new Refusal(403, "Resource not accessible by integration");
    }
    return user;
  }

  private page({ items, wrapper, beside }: Paged, url: URL, response: ServerResponse): unknown {
    const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), this.largestPage);
    const page = Number(url.searchParams.get("page") ?? 1);
    url.searchParams.set("page", String(page + 1));
    if (page * size < items.length) response.setHeader("link", `<${url}>; rel="next"`);
    const part = items.slice((page - 1) * size, page * size);
    return wrapper ? { total_count: items.length, [wrapper]: part, ...beside } : part;
  }

  /** What the API redirects to. */
  private download(path: string): Uint8Array | undefined {
    const [, kind, name = ""] = path.split("/");
    if (kind === "archives") return this.git.read("archive", "--format=zip", "--prefix=acme-models/", name);
    return this.runs.flatMap((run) => run.artifacts).find(({ id }) => path === `/downloads/${id}`)?.zip;
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "GET" } = request;
    const url = new URL(request.url ?? "", `http://${this.host}`);
    const zip = this.download(url.pathname);
    if (zip) return void response.writeHead(200, { "content-type": "application/zip" }).end(zip);
    const sent = await text(request).catch(() => undefined);
    if (sent === undefined) return;
    response.setHeader("content-type", "application/json");
    try {
      const { operation, perform } = this.route(method, url, (sent ? JSON.parse(sent) : undefined) as never);
      const user = this.userOf(request, operation);
      this.calls.push({ operation, method, at: Date.now() });
      const fault = this.faultOf(operation);
      if (fault instanceof Refusal) throw fault;
      const result = fault === "before" ? undefined : perform(user);
      if (fault) throw new Refusal(502, "Bad Gateway");
      const reply = result instanceof Paged ? this.page(result, url, response) : result;
      response.end(JSON.stringify(asDescribed(operation, reply)));
    } catch (error) {
      if (!(error instanceof Refusal)) this.violations.push(String(error));
      const { status, headers, message } = error instanceof Refusal ? error : new Refusal(500, String(error));
      response.writeHead(status, headers).end(JSON.stringify({ message }));
    }
  }
}
