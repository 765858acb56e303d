import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

export type Moment = "during COPY" | "after COMMIT";

/** Stands between the workers and Postgres, and cuts one connection at a chosen moment. */
export class CuttingProxy {
  private readonly armed = new Map<Moment, () => void>();
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer((client) => this.relay(client));

  constructor(private readonly postgresPort: number) {}

  async listen(): Promise<number> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return (this.server.address() as AddressInfo).port;
  }

  /** Resolves once a connection has been cut. */
  cut(moment: Moment): Promise<void> {
    return new Promise((done) => this.armed.set(moment, done));
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private fire(moment: Moment): boolean {
    this.armed.get(moment)?.();
    return this.armed.delete(moment);
  }

  private relay(client: Socket): void {
    const server = connect(this.postgresPort, "127.0.0.1");
    const sever = () => [client, server].forEach((socket) => (socket.destroy(), this.sockets.delete(socket)));
    for (const socket of [client, server]) this.sockets.add(socket.setNoDelay().on("error", sever).on("close", sever));
    let carriesRecords = false;
    let last = "";

    client.on("data", (bytes) => {
      if (last.includes("from stdin") && this.fire("during COPY"))
        return void server.write(bytes.subarray(0, bytes.length >> 1), sever);
      last = bytes.toString("latin1", 0, 300);
      if (last.includes("begin isolation")) carriesRecords = /publish|chunk/.test(last);
      server.write(bytes);
    });
    // Postgres has committed, and the worker never hears of it.
    server.on("data", (bytes) =>
      carriesRecords && bytes.includes("COMMIT\0") && this.fire("after COMMIT") ? sever() : client.write(bytes),
    );
  }
}
