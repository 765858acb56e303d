import type { Readable } from "node:stream";
import { LadingError } from "../../domain/errors.js";
import type { ByteRange, StoredFile } from "../../domain/stored-file.js";
import { fileChanged, patience, unreachable } from "../failures.js";
import { partsOf } from "../parts.js";
import { rangeWithin } from "../ranges.js";
import type { Bytes, Disposal, ListOptions, Storage } from "../storage.js";
import { falseIfChanged, haveSameBytes, obstacleTo } from "../versions.js";
import { Keys, storedFile } from "./keys.js";
import { Listing } from "./listing.js";
import type { ObjectStore, StoredObject, Upload } from "./object-store.js";
import { withDeadline } from "./requests.js";

/** S3 takes 10,000 parts. Growing by 8 MB after each thousand, they hold 440 GB. */
const partSize = (index: number): number => 8 * 1024 * 1024 * (1 + Math.floor(index / 1000));

/** A source in S3 or Azure. */
export class ObjectStorage implements Storage {
  private readonly keys: Keys;

  constructor(
    private readonly store: ObjectStore,
    prefix: string,
  ) {
    this.keys = new Keys(prefix);
  }

  list(directory: string, options: ListOptions): AsyncIterable<StoredFile> {
    return new Listing(this.store, this.keys, options).filesIn(directory);
  }

  async stat(path: string): Promise<StoredFile | undefined> {
    const object = path === "" ? undefined : await this.store.head(this.keys.keyOf(path));
    return object && storedFile(path, object);
  }

  async *read(file: StoredFile, range?: ByteRange): AsyncIterable<Buffer> {
    const { start, end } = rangeWithin(file, range);
    // HTTP has no empty range.
    if (start === end) {
      if (obstacleTo(file, await this.stat(file.path))) throw fileChanged(file.path);
      return;
    }
    const object = this.keys.pin(file);
    const answer = await this.store.get(object, { start, end });
    if (!answer) throw fileChanged(file.path);
    try {
      if (obstacleTo(file, storedFile(file.path, { ...answer, size: file.size }))) throw fileChanged(file.path);
      yield* receive(answer.body, end - start, this.store.describe(object.key));
    } finally {
      answer.body.destroy();
    }
  }

  async write(path: string, bytes: Bytes, { overwrite }: { overwrite: boolean }): Promise<StoredFile | undefined> {
    const key = this.keys.keyOf(path);
    let upload: Upload | undefined;
    let etag: string | undefined;
    let size = 0;
    try {
      for await (const part of partsOf(bytes, partSize)) {
        size += part.bytes.length;
        if (part.last && !upload) etag = await this.store.put(key, part.bytes, overwrite);
        else await (upload ??= await this.store.beginUpload(key)).add(part.index, part.bytes);
      }
      if (upload) etag = await upload.finish(overwrite);
    } finally {
      if (etag === undefined) await upload?.abandon?.();
    }
    if (etag === undefined) return undefined;
    // The answer to a write has no time. If the object has been taken or replaced already, no time will match again.
    const modifiedAt = (await this.store.head(key))?.modifiedAt ?? new Date();
    return storedFile(path, { size, etag, modifiedAt });
  }

  async move(file: StoredFile, to: string, { overwrite }: { overwrite: boolean }): Promise<Disposal> {
    const target = this.keys.keyOf(to);
    const [current, occupant] = await Promise.all([
      this.stat(file.path),
      overwrite ? undefined : this.store.head(target),
    ]);
    const obstacle = obstacleTo(file, current);
    if (obstacle) return obstacle;
    if (to === file.path) return "occupied";

    const placed = occupant
      ? await this.isCopy(file, to, occupant).catch(falseIfChanged)
      : await this.store.copy(this.keys.pin(file), target, overwrite);
    const copy = await this.store.head(target);
    if (!placed) {
      const lateObstacle = obstacleTo(file, await this.stat(file.path));
      if (lateObstacle || copy) return lateObstacle ?? "occupied";
    }
    if (copy?.size !== file.size) throw unreachable(this.store.describe(target), `${file.path} was not copied whole`);
    await this.remove(file);
    return "done";
  }

  async remove(file: StoredFile): Promise<Disposal> {
    // The request's own condition sees only the ETag, which a file that is sent again may keep.
    const obstacle = obstacleTo(file, await this.stat(file.path));
    if (obstacle) return obstacle;
    if (await this.store.delete(this.keys.pin(file))) return "done";
    return (await this.stat(file.path)) ? "changed" : "gone";
  }

  close(): Promise<void> {
    this.store.close?.();
    return Promise.resolve();
  }

  /** Whether the occupant is what an interrupted move of this version left. A copy bears the time it was made. */
  private async isCopy(file: StoredFile, to: string, occupant: StoredObject): Promise<boolean> {
    if (occupant.copying) throw unreachable(this.store.describe(occupant.key), "the server is still copying it");
    const copy = storedFile(to, occupant);
    return copy.modifiedAt >= file.modifiedAt && haveSameBytes(this, file, copy);
  }
}

/** The deadline runs only while a buffer is awaited, so a slow reader is not mistaken for a silent server. */
async function* receive(body: Readable, length: number, place: string): AsyncIterable<Buffer> {
  const buffers: AsyncIterator<Buffer> = body[Symbol.asyncIterator]();
  for (let received = 0; ;) {
    const next = await withDeadline(place, patience, () => buffers.next()).catch((error: unknown) => {
      throw error instanceof LadingError ? error : unreachable(place, "the connection was lost");
    });
    if (next.done && received === length) return;
    if (next.done || (received += next.value.length) > length) {
      throw unreachable(place, `the server did not send the ${length} bytes that were asked for`);
    }
    yield next.value;
  }
}
