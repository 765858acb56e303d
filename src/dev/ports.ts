import { randomInt } from "node:crypto";
import { createServer } from "node:net";

export const loopback = "127.0.0.1";

/** Below the ports that systems give to outgoing connections, one of which could take ours while a server restarts. */
const range = { from: 15_000, to: 32_000 };

/** A port stays free until its server has started, so it must not be drawn a second time meanwhile. */
const drawn = new Set<number>();

/** A loopback port on which nothing listens: the preferred one if possible. */
export async function freePort(preferred?: number): Promise<number> {
  let port = preferred ?? drawPort();
  while (!(await isFree(port))) port = drawPort();
  drawn.add(port);
  return port;
}

function drawPort(): number {
  const port = randomInt(range.from, range.to);
  return drawn.has(port) ? drawPort() : port;
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const probe = createServer();
    probe.once("error", (error: NodeJS.ErrnoException) =>
      error.code === "EADDRINUSE" ? resolve(false) : reject(error),
    );
    probe.listen(port, loopback, () => probe.close(() => resolve(true)));
  });
}
