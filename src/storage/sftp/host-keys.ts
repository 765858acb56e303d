import { createHash, createHmac } from "node:crypto";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Location } from "../../domain/settings.js";

export type SftpLocation = Extract<Location, { kind: "sftp" }>;

/** As OpenSSH shows it. */
export function fingerprintOf(key: Buffer): string {
  return `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;
}

/** The fingerprints that this server may show: those of the `hostKey` setting, or else those in known_hosts. */
export async function trustedFingerprints({ host, port, hostKey }: SftpLocation): Promise<string[]> {
  if (hostKey) return fingerprintsIn(hostKey);
  const knownHosts = await readFile(join(homedir(), ".ssh", "known_hosts"), "utf8").catch(() => "");
  const name = (port === 22 ? host : `[${host}]:${port}`).toLowerCase();
  const trusted: string[] = [];
  const revoked: string[] = [];
  for (const line of knownHosts.split("\n")) {
    const [, marker, hosts = "", key = ""] = /^\s*(?:(@\S+)\s+)?([^#\s]\S*)\s+\S+\s+(\S+)/.exec(line) ?? [];
    if (!namesHost(hosts, name)) continue;
    if (marker === undefined) trusted.push(...fingerprintsIn(key));
    if (marker === "@revoked") revoked.push(...fingerprintsIn(key));
  }
  return trusted.filter((fingerprint) => !revoked.includes(fingerprint));
}

/** Every public key in base64 starts with AAAA, which sets it apart from the type and the comment around it. */
function fingerprintsIn(text: string): string[] {
  return text.split(/\s+/).flatMap((word) => {
    if (word.startsWith("SHA256:")) return word.replace(/=+$/, "");
    return word.startsWith("AAAA") ? fingerprintOf(Buffer.from(word, "base64")) : [];
  });
}

function namesHost(hosts: string, name: string): boolean {
  const [, salt, hash] = /^\|1\|(.+)\|(.+)$/.exec(hosts) ?? [];
  if (salt) return createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64") === hash;
  const matching = hosts.split(",").filter((pattern) => wildcards(pattern.replace(/^!/, "")).test(name));
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith("!"));
}

function wildcards(pattern: string): RegExp {
  const escaped = pattern.replace(/[^\w*?]/g, "\\$&");
  return new RegExp(`^${escaped.replaceAll("*", ".*").replaceAll("?", ".")}$`, "i");
}
