import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout } from "node:timers/promises";
import type { Services } from "../client/services.js";
import { LadingError, problemOf } from "../domain/errors.js";
import { describeSession } from "../postgres/role.js";
import { Metrics } from "./metrics.js";

export interface ListenAddress {
  host: string;
  port: number;
}

interface Answer {
  status: number;
  type: string;
  body: string;
}

/** A prober gives up sooner than the clients of Postgres and Temporal do. */
const answerWithin = 3_000;

const json = (status: number, body: object): Answer => ({
  status,
  type: "application/json",
  body: `${JSON.stringify(body)}\n`,
});

/** Gives `ok` or an error code. Anyone who can reach the port may ask, so messages and their addresses stay out. */
function conditionOf(request: Promise<unknown>): Promise<string> {
  const answered = request.then(
    () => "ok",
    (error: unknown) => problemOf(error).code,
  );
  return Promise.race([answered, setTimeout(answerWithin, "unreachable", { ref: false })]);
}

async function health(services: Services): Promise<Answer> {
  const [postgres, temporal] = await Promise.all([
    conditionOf(describeSession(services.db)),
    conditionOf(services.temporal.require()),
  ]);
  const healthy = postgres === "ok" && temporal === "ok";
  return json(healthy ? 200 : 503, { healthy, postgres, temporal });
}

async function answer(path: string | undefined, services: Services, metrics: Metrics): Promise<Answer> {
  if (path === "/health") return health(services);
  if (path !== "/metrics") return json(404, { paths: ["/health", "/metrics"] });
  try {
    return { status: 200, type: metrics.contentType, body: await metrics.scrape() };
  } catch (error) {
    return json(503, { error: problemOf(error).code });
  }
}

/** Serves `/health` and `/metrics` for as long as the work lasts, if there is an address to serve them on. */
export async function monitored(
  services: Services,
  address: ListenAddress | undefined,
  work: () => Promise<void>,
): Promise<void> {
  if (!address) return work();
  const metrics = new Metrics(services.db);
  const server = createServer((request, response) => {
    void answer(request.url?.split("?")[0], services, metrics).then(({ status, type, body }) =>
      response.writeHead(status, { "content-type": type }).end(body),
    );
  });
  await once(server.listen(address), "listening").catch(({ code }: NodeJS.ErrnoException) => {
    const finding = `Port ${address.port} of ${address.host} cannot be used (${code}).`;
    throw new LadingError("usage", finding, "Give --health another.");
  });
  const { address: host, family, port } = server.address() as AddressInfo;
  const url = `http://${family === "IPv6" ? `[${host}]` : host}:${port}`;
  services.log.info({ url }, `Serving /health and /metrics at ${url}.`);
  try {
    await work();
  } finally {
    server.close().closeAllConnections();
  }
}
