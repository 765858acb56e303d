import type { Client } from "@temporalio/client";
import type { ClientConnectConfig } from "@temporalio/envconfig";
import type { Addresses } from "../config/environment.js";
import { LadingError } from "../domain/errors.js";

export interface TemporalConfig {
  connectionOptions: ClientConnectConfig["connectionOptions"] & { address: string };
  namespace: string;
}

const grpcStatus = { notFound: 5, permissionDenied: 7, unauthenticated: 16 };

/** The way to Temporal. Its client takes a quarter of a second to load, so that waits for the first call. */
export class Temporal {
  private client: Promise<Client> | undefined;

  constructor(private readonly addresses: Addresses) {}

  async config(): Promise<TemporalConfig> {
    const { loadClientConnectConfig } = await import("@temporalio/envconfig");
    const { connectionOptions, namespace = "default" } = loadClientConnectConfig();
    const address = this.addresses.temporalAddress ?? connectionOptions.address ?? "localhost:7233";
    return { connectionOptions: { ...connectionOptions, address }, namespace };
  }

  /** Fails with a LadingError if Temporal does. */
  async call<Result>(request: (client: Client) => Promise<Result>): Promise<Result> {
    const connecting = (this.client ??= this.connect());
    const client = await connecting.catch((error: unknown) => {
      this.client = undefined;
      throw error;
    });
    try {
      return await client.withDeadline(Date.now() + 20_000, () => request(client));
    } catch (error) {
      throw await this.translate(error);
    }
  }

  /** As `call`, for a workflow that may have ended or been forgotten. Then it gives undefined. */
  callIfFound<Result>(request: (client: Client) => Promise<Result>): Promise<Result | undefined> {
    return this.call((client) =>
      request(client).catch((error: unknown) => {
        if ((error as Error).name === "WorkflowNotFoundError") return undefined;
        throw error;
      }),
    );
  }

  /** Fails now if Temporal cannot be reached, before anything is recorded that would need it. */
  async require(): Promise<void> {
    await this.call((client) => client.workflowService.describeNamespace({ namespace: client.options.namespace }));
  }

  async linkTo(workflowId: string): Promise<string | undefined> {
    const { uiUrl } = this.addresses;
    return uiUrl && `${uiUrl.replace(/\/$/, "")}/namespaces/${(await this.config()).namespace}/workflows/${workflowId}`;
  }

  async close(): Promise<void> {
    await (await this.client?.catch(() => undefined))?.connection.close();
  }

  async translate(error: unknown): Promise<LadingError> {
    if (error instanceof LadingError) return error;
    const { connectionOptions, namespace } = await this.config();
    const { name, message, code, details } = ((error as Error).cause ?? error) as Error & {
      code?: number;
      details?: string;
    };
    const finding = `Temporal at ${connectionOptions.address} (namespace ${namespace}) said: ${(details ?? message).replace(/\.?\s*$/, ".")}`;
    if (name === "NamespaceNotFoundError" || code === grpcStatus.notFound) {
      return new LadingError("settings", finding, "Check TEMPORAL_NAMESPACE.");
    }
    if (code === grpcStatus.permissionDenied || code === grpcStatus.unauthenticated) {
      return new LadingError("access-denied", finding, "Check TEMPORAL_API_KEY or the TEMPORAL_TLS settings.");
    }
    return new LadingError(
      "unreachable",
      finding.replace(" said:", " cannot be reached:"),
      "Check that it runs, and TEMPORAL_ADDRESS.",
    );
  }

  private async connect(): Promise<Client> {
    const { Client, Connection } = await import("@temporalio/client");
    const { connectionOptions, namespace } = await this.config();
    try {
      const channelArgs = { "grpc.max_reconnect_backoff_ms": 2_000 };
      const connection = await Connection.connect({ ...connectionOptions, connectTimeout: "5s", channelArgs });
      return new Client({ connection, namespace });
    } catch (error) {
      throw await this.translate(error);
    }
  }
}
