import { fileURLToPath } from "node:url";
import type { z } from "zod";
import type { Location } from "../domain/settings.js";
import { keyFile, localPath } from "./path-values.js";
import { scalar, type Report } from "./shapes.js";
import { attempt, httpUrl, secret, text } from "./values.js";

const url = scalar({
  expected: "a folder, s3://bucket/dir, abfss://container@account.dfs.core.windows.net/dir or sftp://user@host/dir",
  read: (url) => attempt(() => readUrl(url)),
  secret: true,
});

/** The settings that a source and a `copyTo` share. */
export const locationShape = {
  url: url.describe("A folder, or an s3://, abfss:// or sftp:// URL."),
  endpoint: httpUrl.optional().describe("S3 and Azure: the server's address, where it is not the usual one."),
  region: text.optional().describe("S3: the bucket's region."),
  connectionString: secret.optional().describe("Azure: the storage account's connection string."),
  sas: secret.optional().describe("Azure: a shared access signature."),
  password: secret.optional().describe("SFTP: the user's password."),
  privateKey: keyFile.optional().describe("SFTP: the path of the user's private key."),
  passphrase: secret.optional().describe("SFTP: the passphrase of privateKey."),
  hostKey: text
    .optional()
    .describe("SFTP: the server's SHA256: fingerprint or public key. Unset, known_hosts decides."),
};

type LocationValues = z.output<z.ZodObject<typeof locationShape>>;
type ConnectionKey = Exclude<keyof LocationValues, "url">;

const connectionKeys = Object.keys(locationShape).filter((key) => key !== "url") as ConnectionKey[];

const kinds: Record<Location["kind"], { label: string; keys: ConnectionKey[] }> = {
  folder: { label: "a folder", keys: [] },
  s3: { label: "an S3 bucket", keys: ["endpoint", "region"] },
  azure: { label: "an Azure container", keys: ["endpoint", "connectionString", "sas"] },
  sftp: { label: "an SFTP server", keys: ["password", "privateKey", "passphrase", "hostKey"] },
};

export function checkLocation(values: Partial<LocationValues>, report: Report): void {
  if (!values.url?.kind) return;
  const { label, keys } = kinds[values.url.kind];
  for (const key of connectionKeys) {
    if (values[key] !== undefined && !keys.includes(key)) report([key], `This does not apply to ${label}. Remove it.`);
  }
  if (values.connectionString && values.sas) report(["sas"], "Set connectionString or sas, not both.");
  if (values.passphrase && !values.privateKey) report(["passphrase"], "This unlocks privateKey, which is not set.");
}

/** Gathers the URL and its connection keys into `location`, and leaves the other settings beside it. */
export function withLocation<Values extends LocationValues>(
  values: Values,
  folder: string,
): Omit<Values, keyof LocationValues> & { location: Location } {
  const entries = Object.entries(values);
  const connection = entries.filter(([key, value]) => key !== "url" && key in locationShape && value !== undefined);
  const others = Object.fromEntries(entries.filter(([key]) => !(key in locationShape)));
  const location: Location = { ...values.url, ...Object.fromEntries(connection) };
  if (location.kind === "folder") location.path = localPath(location.path, folder);
  if (location.kind === "sftp" && location.privateKey) location.privateKey = localPath(location.privateKey, folder);
  return { ...(others as Omit<Values, keyof LocationValues>), location };
}

function readUrl(url: string): Location | undefined {
  const [, scheme, authority = "", path = ""] = /^([a-z][a-z\d+]*):\/\/([^/]*)(.*)$/i.exec(url) ?? [];
  // Prefixes are taken as written, with no percent-decoding, as the AWS command line takes them.
  const prefix = path.replace(/^\/+|\/+$/g, "");
  switch (scheme?.toLowerCase()) {
    case undefined:
      return /^\s*$|^(s3|abfss?|sftp):/i.test(url) ? undefined : { kind: "folder", path: url };
    case "file":
      return { kind: "folder", path: fileURLToPath(url) };
    case "s3":
      return /^[\w.-]+$/.test(authority) ? { kind: "s3", bucket: authority, prefix } : undefined;
    case "abfss":
      return readAzureUrl(authority, prefix);
    case "sftp":
      return readSftpUrl(new URL(url));
    default:
      return undefined;
  }
}

function readAzureUrl(authority: string, prefix: string): Location | undefined {
  const [, container, account, cloud] = /^([\w$-]+)@(\w+)\.(?:dfs|blob)\.([\w.-]+)$/.exec(authority) ?? [];
  if (!container || !account || prefix.includes("?")) return undefined;
  const endpoint = cloud === "core.windows.net" ? {} : { endpoint: `https://${account}.blob.${cloud}` };
  return { kind: "azure", account, container, prefix, ...endpoint };
}

function readSftpUrl(url: URL): Location | undefined {
  if (!url.username || url.search || url.hash) return undefined;
  return {
    kind: "sftp",
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || 22),
    user: decodeURIComponent(url.username),
    // As in curl, /~ is the user's home, where relative paths start.
    path:
      decodeURIComponent(url.pathname)
        .replace(/^\/~(\/|$)/, "")
        .replace(/(?<=.)\/+$/, "") || ".",
    ...(url.password && { password: decodeURIComponent(url.password) }),
  };
}
