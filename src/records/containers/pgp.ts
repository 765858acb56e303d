import { readFile } from "node:fs/promises";
import { ReadableStream } from "node:stream/web";
import * as openpgp from "openpgp";
import { LadingError } from "../../domain/errors.js";
import type { Decryption } from "../../domain/settings.js";
import { WatchedInput } from "./watched-input.js";

/**
 * Otherwise the whole plaintext is held in memory until its integrity is known. Tampering now fails the stream at its
 * end, which is soon enough: nothing read from a stream that fails is ever committed.
 */
const config = { allowUnauthenticatedStream: true };

/** Node's DecompressionStream, which the library uses, queues 16,384 slices of any size before it pushes back. */
const sliceSize = 8192;

export async function* decrypt(
  name: string,
  bytes: AsyncIterable<Buffer>,
  decryption: Decryption | undefined,
): AsyncIterable<Buffer> {
  if (!decryption) {
    throw new LadingError(
      "decryption-failed",
      `${name} is encrypted, and its feed has no decrypt setting.`,
      "Set decrypt.privateKey.",
    );
  }
  const { decryptionKeys, verificationKeys } = await loadKeys(decryption);

  const input = new WatchedInput();
  const encrypted = input.watch(bytes);
  try {
    const { data } = (await openpgp.decrypt({
      message: await readMessage(encrypted),
      decryptionKeys,
      verificationKeys,
      expectSigned: verificationKeys !== undefined,
      format: "binary",
      config,
    })) as { data: AsyncIterable<Uint8Array> };
    for await (const part of data) {
      yield Buffer.from(part.buffer, part.byteOffset, part.length);
    }
  } catch (error) {
    throw input.explain(error, notDecrypted(name, error));
  } finally {
    await encrypted.return?.();
  }
}

/** Senders use all three suffixes for both forms. Every binary packet starts with its high bit set, and no armor does. */
function isBinary(start: Buffer): boolean {
  return (start[0] ?? 0) >= 0x80;
}

async function readMessage(parts: AsyncIterableIterator<Buffer>): Promise<openpgp.Message<ReadableStream>> {
  const first = await parts.next();
  const start = first.done ? Buffer.alloc(0) : first.value;

  async function* slices<Slice>(convert: (slice: Buffer) => Slice): AsyncIterable<Slice> {
    for (let next = first; !next.done; next = await parts.next()) {
      for (let at = 0; at < next.value.length; at += sliceSize) yield convert(next.value.subarray(at, at + sliceSize));
    }
  }

  return isBinary(start)
    ? openpgp.readMessage({ binaryMessage: ReadableStream.from(slices((slice) => new Uint8Array(slice))), config })
    : openpgp.readMessage({ armoredMessage: ReadableStream.from(slices((slice) => slice.toString("latin1"))), config });
}

export async function loadKeys(
  decryption: Decryption,
): Promise<{ decryptionKeys: openpgp.PrivateKey[]; verificationKeys?: openpgp.Key[] }> {
  return {
    decryptionKeys: await privateKeys(decryption),
    verificationKeys: decryption.signedBy === undefined ? undefined : await keysIn(decryption.signedBy),
  };
}

async function keysIn(path: string): Promise<openpgp.Key[]> {
  try {
    const bytes = await readFile(path);
    return await (isBinary(bytes)
      ? openpgp.readKeys({ binaryKeys: bytes })
      : openpgp.readKeys({ armoredKeys: bytes.toString() }));
  } catch (cause) {
    throw new LadingError("settings", `No OpenPGP key can be read from ${path}.`, "Check the decrypt setting.", {
      cause,
    });
  }
}

/** A key file may hold several, so that files sent under an old key still open. */
async function privateKeys({ privateKey: path, passphrase }: Decryption): Promise<openpgp.PrivateKey[]> {
  const keys = (await keysIn(path)).filter((key) => key.isPrivate());
  if (keys.length === 0) {
    throw new LadingError("settings", `${path} holds no private key.`, "Export one with gpg --export-secret-keys.");
  }
  try {
    return await Promise.all(
      keys.map(async (key) => (key.isDecrypted() ? key : openpgp.decryptKey({ privateKey: key, passphrase }))),
    );
  } catch {
    throw new LadingError("settings", `The passphrase does not unlock ${path}.`, "Check decrypt.passphrase.");
  }
}

/** The library tells its failures apart only by their wording. */
function notDecrypted(name: string, error: unknown): LadingError {
  const wording = String(error);
  if (/sign(ed|ing|ature)/i.test(wording)) {
    return new LadingError(
      "decryption-failed",
      `${name} has no valid signature by the key in decrypt.signedBy.`,
      "Check with the sender which key signed it.",
    );
  }
  if (/session key|decryption key/i.test(wording)) {
    return new LadingError(
      "decryption-failed",
      `${name} is not encrypted for the key in decrypt.privateKey.`,
      "Check which public key the sender uses.",
    );
  }
  return new LadingError(
    "decryption-failed",
    `${name} is truncated or altered, or is not an OpenPGP message with integrity protection.`,
    "Ask the sender to send it again.",
  );
}
