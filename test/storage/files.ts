import type { ByteRange, StoredFile } from "../../src/domain/stored-file.js";
import type { ListOptions, Storage } from "../../src/storage/index.js";

export const keep = { overwrite: false };
export const overwrite = { overwrite: true };
export const megabyte = 1024 * 1024;

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const collected: T[] = [];
  for await (const item of items) collected.push(item);
  return collected;
}

export async function put(storage: Storage, path: string, content: string | Buffer = path): Promise<StoredFile> {
  return (await storage.write(path, [Buffer.from(content)], overwrite))!;
}

export async function bytesOf(storage: Storage, file: StoredFile, range?: ByteRange): Promise<Buffer> {
  return Buffer.concat(await collect(storage.read(file, range)));
}

export async function textAt(storage: Storage, path: string): Promise<string | undefined> {
  const file = await storage.stat(path);
  return file && (await bytesOf(storage, file)).toString();
}

export async function pathsIn(storage: Storage, directory = "", options: Partial<ListOptions> = {}): Promise<string[]> {
  const files = await collect(storage.list(directory, { recursive: true, ...options }));
  return files.map(({ path }) => path).sort();
}

export function failure(code: string): { name: string; code: string } {
  return { name: "LadingError", code };
}
