import { type Cipher, createCipheriv, randomBytes, randomUUID } from "node:crypto";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { DataFile } from "../reader.js";

export interface SpooledFile extends DataFile {
  close(): Promise<void>;
}

const readSize = 1024 * 1024;
const cipherBlockSize = 16;

/**
 * Gives random access to a stream, through a temporary file. The file loses its name before its first byte, so it goes
 * with the process however that ends. Its key is only ever in memory, so the freed disk blocks tell nothing either.
 */
export async function spool(name: string, bytes: AsyncIterable<Buffer>): Promise<SpooledFile> {
  const path = join(tmpdir(), `lading-${randomUUID()}`);
  const key = randomBytes(32);
  const handle = await open(path, "wx+", 0o600);
  try {
    await unlink(path);
    const cipher = cipherFrom(key, 0);
    for await (const part of bytes) await handle.appendFile(cipher.update(part));
    const { size } = await handle.stat();
    return {
      name,
      size,
      read: ({ start, end } = { start: 0, end: size }) => readRange(handle, key, start, Math.min(end, size)),
      close: () => handle.close(),
    };
  } catch (error) {
    await handle.close();
    throw error;
  }
}

async function* readRange(handle: FileHandle, key: Buffer, start: number, end: number): AsyncIterable<Buffer> {
  for (let position = start; position < end; position += readSize) {
    const part = Buffer.allocUnsafe(Math.min(readSize, end - position));
    const { bytesRead } = await handle.read(part, 0, part.length, position);
    yield cipherFrom(key, position).update(part.subarray(0, bytesRead));
  }
}

/** Counter mode can start at any byte, and is its own inverse. */
function cipherFrom(key: Buffer, position: number): Cipher {
  const counter = Buffer.alloc(cipherBlockSize);
  counter.writeBigUInt64BE(BigInt(Math.floor(position / cipherBlockSize)), 8);
  const cipher = createCipheriv("aes-256-ctr", key, counter);
  cipher.update(Buffer.alloc(position % cipherBlockSize));
  return cipher;
}
