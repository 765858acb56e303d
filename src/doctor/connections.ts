import type { Temporal } from "../client/temporal.js";
import type { Addresses } from "../config/environment.js";
import type { SettingOrigin } from "../config/origins.js";
import type { Sql } from "../postgres/database.js";

const localStack = "the stack that `lading dev` runs here";

function variablesLike(pattern: RegExp): string | undefined {
  const names = Object.keys(process.env).filter((name) => pattern.test(name) && process.env[name]);
  return names.sort().join(", ") || undefined;
}

/** The server is named by its host, port and database, so no password can show. */
export function postgresOrigin({ databaseUrl }: Addresses, sql: Sql): SettingOrigin {
  const fromUrl = variablesLike(/^DATABASE_URL$/) ?? localStack;
  const from = databaseUrl ? fromUrl : (variablesLike(/^PG(HOST|PORT|DATABASE|USER|PASSWORD)$/) ?? "the default");
  return { setting: "Postgres", value: sql.server, from };
}

export async function temporalOrigins({ temporalAddress }: Addresses, temporal: Temporal): Promise<SettingOrigin[]> {
  const { connectionOptions, namespace } = await temporal.config();
  const { address, apiKey, tls } = connectionOptions;
  const from = (variables: RegExp, isDefault: boolean): string =>
    variablesLike(variables) ?? (isDefault ? "the default" : "Temporal's configuration file");
  const encryption = typeof tls === "object" && tls?.clientCertPair ? "mutual" : tls ? "on" : "off";
  return [
    {
      setting: "Temporal",
      value: address,
      from: temporalAddress ? localStack : from(/^TEMPORAL_ADDRESS$/, address === "localhost:7233"),
    },
    { setting: "Temporal namespace", value: namespace, from: from(/^TEMPORAL_NAMESPACE$/, namespace === "default") },
    { setting: "Temporal API key", value: apiKey ? "***" : "none", from: from(/^TEMPORAL_API_KEY$/, !apiKey) },
    { setting: "Temporal TLS", value: encryption, from: from(/^TEMPORAL_(TLS|API_KEY)/, !tls) },
  ];
}
