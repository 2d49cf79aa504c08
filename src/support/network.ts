import { Agent, type Dispatcher, EnvHttpProxyAgent } from "undici";
import { UserError } from "./errors.ts";
import { isThisMachine } from "./hosts.ts";

/** As curl does, a proxy without a scheme is taken for an HTTP one. */
function proxyIn(name: string): string | undefined {
  const written = process.env[name.toLowerCase()] || process.env[name];
  const url = !written || written.includes("://") ? written?.replace(/^socks5h:/, "socks5:") : `http://${written}`;
  // The value is not shown: it may hold a password.
  if (url && !(URL.canParse(url) && /^(https?|socks5?):/i.test(url)))
    throw new UserError(`${name} is not the URL of an HTTP or SOCKS5 proxy`);
  return url ?? "";
}

/**
 * A `fetch` that honours `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, which Node's own ignores. It gives up on a server
 * that is silent for `silenceMs` (0: never), however long a download takes in all.
 */
export function proxiedFetch(silenceMs = 0): typeof fetch {
  const patience = { headersTimeout: silenceMs, bodyTimeout: silenceMs };
  const direct: Dispatcher = new Agent(patience);
  const proxies = { httpProxy: proxyIn("HTTP_PROXY"), httpsProxy: proxyIn("HTTPS_PROXY") };
  const proxied: Dispatcher = new EnvHttpProxyAgent({ ...patience, ...proxies });
  return (url, init) => {
    // A proxy would take this machine's names for its own, and a local language model is the usual one.
    const isLocal = isThisMachine(new URL(url instanceof Request ? url.url : url));
    // Node's types are those of its own, older copy of undici.
    return fetch(url, { ...init, dispatcher: (isLocal ? direct : proxied) as never });
  };
}
