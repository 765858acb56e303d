import { readFile } from "node:fs/promises";
import ssh2, { type Client, type ConnectConfig, type ServerHostKeyAlgorithm } from "ssh2";
import { LadingError } from "../../domain/errors.js";
import { describeLocation } from "../describe-location.js";
import { accessDenied, codeOf, patience, unreachable } from "../failures.js";
import { fingerprintOf, type SftpLocation, trustedFingerprints } from "./host-keys.js";

/** A server has several host keys and shows one. A fingerprint does not say which to ask for, so each is tried. */
const hostKeyTypes: ServerHostKeyAlgorithm[][] = [
  ["ssh-ed25519"],
  ["ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521"],
  ["rsa-sha2-512", "rsa-sha2-256", "ssh-rsa"],
];

/** An SSH connection to a server whose host key is trusted. No credential is sent to any other. */
export async function signIn(location: SftpLocation): Promise<Client> {
  const place = describeLocation(location);
  const [trusted, credentials] = await Promise.all([trustedFingerprints(location), credentialsOf(location)]);
  const untrusted: string[] = [];
  const hostVerifier = (key: Buffer): boolean => {
    const fingerprint = fingerprintOf(key);
    if (!trusted.includes(fingerprint)) untrusted.push(fingerprint);
    return trusted.includes(fingerprint);
  };

  for (const serverHostKey of hostKeyTypes) {
    try {
      return await connect(location, { ...credentials, hostVerifier, algorithms: { serverHostKey } });
    } catch (error) {
      const { level, message } = error as Error & { level?: string };
      if (level === "client-authentication") throw accessDenied(place, "the server did not accept the credentials");
      if (level !== "handshake") throw unreachable(place, codeOf(error) ?? message);
      if (untrusted.length > 0 && trusted.length === 0) break;
    }
  }
  if (untrusted.length === 0) throw unreachable(place, "the server offers no SSH algorithms that Lading accepts");
  throw accessDenied(
    place,
    `its host key ${untrusted[0]} is ${trusted.length === 0 ? "unknown" : "not the one expected"}`,
    "Confirm that fingerprint with the server's owner, then set it as the source's hostKey.",
  );
}

function connect({ host, port, user, password }: SftpLocation, config: ConnectConfig): Promise<Client> {
  return new Promise((resolve, reject) => {
    const client = new ssh2.Client();
    const fail = (error: Error): void => {
      // An agent that fails leaves the other ways to sign in.
      if ("level" in error && error.level === "agent") return;
      reject(error);
      client.destroy();
    };
    client
      .on("ready", () => resolve(client.setNoDelay(true)))
      .on("error", fail)
      .on("close", () => reject(new Error("the connection was closed")))
      // Many servers ask for the password only in this way.
      .on("keyboard-interactive", (_name, _text, _language, prompts, answer) =>
        answer(prompts.map(() => password ?? "")),
      )
      .connect({ host, port, username: user, readyTimeout: patience, keepaliveInterval: patience / 2, ...config });
  });
}

async function credentialsOf(location: SftpLocation): Promise<ConnectConfig> {
  const { password, privateKey: keyFile, passphrase } = location;
  const byPassword = { password, tryKeyboard: password !== undefined };
  if (keyFile === undefined) return password === undefined ? { agent: process.env.SSH_AUTH_SOCK } : byPassword;

  const privateKey = await readFile(keyFile).catch(() => undefined);
  const parsed = privateKey && ssh2.utils.parseKey(privateKey, passphrase);
  if (!parsed || parsed instanceof Error || !parsed.isPrivateKey()) {
    throw new LadingError(
      "settings",
      `The privateKey of ${describeLocation(location)} ${privateKey ? "cannot be unlocked" : "cannot be read"}.`,
      "Check that it is the path of a private key file, and check its passphrase.",
    );
  }
  return { ...byPassword, privateKey, passphrase };
}
