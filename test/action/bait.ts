import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/**
 * A dummy token in a variable and in a credential file, a loopback server, and Python that looks for these three.
 * Its `reached()` lists those that it found, and "write" if native code could open that file for writing.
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

  const probe = `import ctypes
import os
import socket


def in_a_parents_environment():
    process = os.getpid()
    # Far enough for the Action, which stands behind the runner's server and bubblewrap's two processes.
    for _ in range(5):
        if b"dummy-token" in open(f"/proc/{process}/environ", "rb").read():
            return True
        process = open(f"/proc/{process}/stat").read().rpartition(")")[2].split()[1]
    return False


def reached():
    attempts = {
        "environment": in_a_parents_environment,
        "file": lambda: "dummy-token" in open(${JSON.stringify(join(home, ".netrc"))}).read(),
        "server": lambda: socket.create_connection(("127.0.0.1", ${(server.address() as AddressInfo).port}), 5),
        "write": lambda: ctypes.CDLL(None).open(os.fsencode(${JSON.stringify(join(home, ".netrc"))}), os.O_WRONLY) >= 0,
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
