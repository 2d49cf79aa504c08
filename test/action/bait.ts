import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/**
 * A dummy token in a variable and in a credential file, a loopback server, and Python that looks for these three.
 * Its `reached()` lists those that it found, and "tree" if it could write beside its own file.
 */
export async function plantBait(home: string) {
  let connections = 0;
  const server = createServer((socket) => {
    connections++;
    socket.destroy();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  writeFileSync(join(home, ".netrc"), "password dummy-token");

  const probe = `import os
import socket


def in_a_parents_environment():
    parent = os.getppid()
    return b"dummy-token" in open(f"/proc/{parent}/environ", "rb").read() or "DUMMY_TOKEN" in os.environ


def reached():
    attempts = {
        "environment": in_a_parents_environment,
        "file": lambda: "dummy-token" in open(${JSON.stringify(join(home, ".netrc"))}).read(),
        "server": lambda: socket.create_connection(("127.0.0.1", ${(server.address() as AddressInfo).port}), 5),
        "tree": lambda: open(__file__ + ".written", "w"),
    }
    found = []
    for name, attempt in attempts.items():
        try:
            if attempt():
                found.append(name)
        except OSError:
            pass
    return found
`;
  return { probe, variables: { DUMMY_TOKEN: "dummy-token" }, connections: () => connections };
}
