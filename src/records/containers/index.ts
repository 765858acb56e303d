import { LadingError } from "../../domain/errors.js";
import type { Entry } from "../format.js";
import type { DataFile, Reading } from "../reader.js";
import { Expansion } from "./expansion.js";
import { gunzip } from "./gzip.js";
import { spool } from "./spool.js";

type Unwrapping = Pick<Reading, "decrypt" | "declared">;

/** What is left of a file after `depth` wrappers have been taken off. */
interface Layer extends Entry {
  depth: number;
  decrypted: boolean;
}

const wrapperSuffix = /\.(?:(?<gzip>gz|gzip)|(?<zip>zip)|(?<pgp>pgp|gpg|asc))$/i;

/** A zip can hold itself. */
const maxWrappers = 4;

export function isWrapped(name: string): boolean {
  return wrapperSuffix.test(name);
}

/**
 * Takes off every wrapper that the file's name announces, and those that the names inside a zip announce. Entries are
 * named without those suffixes. Read each to its end, where checksums fail, before asking for the next.
 */
export async function* unwrap(file: DataFile, reading: Unwrapping): AsyncIterable<Entry> {
  const expansion = new Expansion(file, reading.declared);
  const bytes = { [Symbol.asyncIterator]: () => file.read()[Symbol.asyncIterator]() };
  for await (const layer of innermost({ name: file.name, bytes, depth: 0, decrypted: false }, file, reading)) {
    if (!layer.decrypted) refuseUnsigned(file, reading);
    yield { name: layer.name, bytes: expansion.limit(layer.bytes) };
  }
}

/** For a file that is not OpenPGP: whoever can write to the source could otherwise leave the signature out. */
export function refuseUnsigned(file: DataFile, { decrypt }: Unwrapping): void {
  if (decrypt?.signedBy === undefined) return;
  throw new LadingError(
    "decryption-failed",
    `${file.name} holds data that is not in a .pgp, .gpg or .asc file, so it lacks the signature that decrypt.signedBy requires.`,
    "Ask the sender to sign and encrypt it.",
  );
}

async function* innermost(layer: Layer, file: DataFile, reading: Unwrapping): AsyncIterable<Layer, void, void> {
  const wrapper = wrapperSuffix.exec(layer.name)?.groups;
  if (!wrapper) return yield layer;
  if (layer.depth === maxWrappers) {
    throw new LadingError(
      "limit-exceeded",
      `${file.name} has more than ${maxWrappers} layers of compression and encryption.`,
      "Ask the sender for a file with fewer.",
    );
  }

  const inner = { ...layer, name: layer.name.replace(wrapperSuffix, ""), depth: layer.depth + 1 };
  if (wrapper.gzip) {
    yield* innermost({ ...inner, bytes: gunzip(file.name, layer.bytes) }, file, reading);
  } else if (wrapper.pgp) {
    const { decrypt } = await import("./pgp.js");
    const bytes = decrypt(file.name, layer.bytes, reading.decrypt);
    yield* innermost({ ...inner, bytes, decrypted: true }, file, reading);
  } else {
    for await (const entry of zipEntries(layer, file, reading)) yield* innermost({ ...inner, ...entry }, file, reading);
  }
}

/** A zip is read from its end, so one inside another wrapper is spooled first. */
async function* zipEntries(layer: Layer, file: DataFile, reading: Unwrapping): AsyncIterable<Entry, void> {
  const { unzip } = await import("./zip.js");
  if (layer.depth === 0) return yield* unzip(file);
  const archive = await spool(file.name, new Expansion(file, reading.declared).limit(layer.bytes));
  try {
    yield* unzip(archive);
  } finally {
    await archive.close();
  }
}
