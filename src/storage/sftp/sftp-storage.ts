import { posix } from "node:path";
import type { ByteRange, StoredFile } from "../../domain/stored-file.js";
import { describeLocation } from "../describe-location.js";
import { rangeWithin } from "../ranges.js";
import type { Root } from "../root.js";
import type { Bytes, Disposal, ListOptions, Storage } from "../storage.js";
import { falseIfChanged, haveSameBytes, obstacleTo } from "../versions.js";
import { walk } from "../walk.js";
import { SftpFailure, translate } from "./errors.js";
import { entriesOf, findRoot, statsOf, storedFile } from "./files.js";
import type { SftpLocation } from "./host-keys.js";
import { makeFolder, place, unlink, upload, withTemporary } from "./place.js";
import { readVersion } from "./read.js";
import { Session } from "./session.js";

type Operation<T> = (session: Session, root: Root) => Promise<T>;

export class SftpStorage implements Storage {
  private session?: Session;
  private opening?: Promise<Session>;

  constructor(private readonly location: SftpLocation) {}

  list(directory: string, options: ListOptions): AsyncIterable<StoredFile> {
    return this.streaming(directory, async (session, root) => {
      const realPath = root.pathOf(await root.follow(directory)) ?? directory;
      return walk({ path: directory, realPath }, (folder) => entriesOf(session, root, folder), options);
    });
  }

  stat(path: string): Promise<StoredFile | undefined> {
    return this.attempt(path, async (session, root) =>
      storedFile(path, await statsOf(session, await root.follow(path))),
    );
  }

  read(file: StoredFile, range?: ByteRange): AsyncIterable<Buffer> {
    return this.streaming(file.path, async (session, root) =>
      readVersion(session, await root.follow(file.path), file, rangeWithin(file, range)),
    );
  }

  write(path: string, bytes: Bytes, { overwrite }: { overwrite: boolean }): Promise<StoredFile | undefined> {
    return this.create(path, overwrite, (session, temporary) => upload(session, temporary, bytes));
  }

  move(file: StoredFile, to: string, { overwrite }: { overwrite: boolean }): Promise<Disposal> {
    return this.attempt(file.path, async (session, root) => {
      const [origin, target] = await Promise.all([root.entry(file.path), root.entry(to)]);
      const obstacle = obstacleTo(file, storedFile(file.path, await statsOf(session, origin)));
      if (obstacle) return obstacle;
      if (origin === target) return "occupied";

      await makeFolder(session, posix.dirname(target));
      // A link that is renamed may lead nowhere afterwards, so the file behind it is copied.
      const isLink = (await statsOf(session, origin, "lstat"))?.isSymbolicLink();
      const outcome = isLink ? "impossible" : await place(session, origin, target, overwrite);
      if (outcome === "placed") return "done";

      const copied =
        (outcome === "impossible" && (await this.copy(file, to, overwrite).catch(falseIfChanged))) ||
        (await this.isCopy(file, storedFile(to, await statsOf(session, target, "lstat"))).catch(falseIfChanged));
      if (!copied) return obstacleTo(file, await this.stat(file.path)) ?? "occupied";
      await this.remove(file);
      return "done";
    });
  }

  remove(file: StoredFile): Promise<Disposal> {
    return this.attempt(file.path, async (session, root) => {
      const entry = await root.entry(file.path);
      const obstacle = obstacleTo(file, storedFile(file.path, await statsOf(session, entry)));
      if (!obstacle) await unlink(session, entry);
      return obstacle ?? "done";
    });
  }

  async close(): Promise<void> {
    await this.opening?.catch(() => {});
    this.session?.close();
  }

  private copy(file: StoredFile, to: string, overwrite: boolean): Promise<StoredFile | undefined> {
    return this.create(to, overwrite, async (session, temporary) => {
      await upload(session, temporary, this.read(file));
      const time = file.modifiedAt / 1000;
      await session.request((sftp, done) => sftp.utimes(temporary, time, time, done));
    });
  }

  /** Whether the occupant is what an interrupted move of this version left. */
  private async isCopy(file: StoredFile, occupant: StoredFile | undefined): Promise<boolean> {
    return occupant?.version === file.version && haveSameBytes(this, file, occupant);
  }

  private create(
    path: string,
    overwrite: boolean,
    fill: (session: Session, temporary: string) => Promise<void>,
  ): Promise<StoredFile | undefined> {
    return this.attempt(path, async (session, root) => {
      const target = await root.entry(path);
      return withTemporary(session, target, async (temporary) => {
        await fill(session, temporary);
        const written = storedFile(path, await statsOf(session, temporary));
        const outcome = await place(session, temporary, target, overwrite);
        if (outcome === "impossible") throw new SftpFailure("the server would not give the uploaded file its name");
        return outcome === "placed" ? written : undefined;
      });
    });
  }

  /** All operations share one connection. The first after its loss opens another. */
  private async connected(): Promise<Session> {
    if (this.session && !this.session.ended) return this.session;
    this.opening ??= Session.open(this.location)
      .then((session) => (this.session = session))
      .finally(() => (this.opening = undefined));
    return this.opening;
  }

  private async attempt<T>(path: string, operation: Operation<T>): Promise<T> {
    try {
      const session = await this.connected();
      return await operation(session, await findRoot(session, this.location.path || "."));
    } catch (error) {
      throw translate(error, this.describe(path));
    }
  }

  private async *streaming<T>(path: string, open: Operation<AsyncIterable<T>>): AsyncIterable<T> {
    try {
      yield* await this.attempt(path, open);
    } catch (error) {
      throw translate(error, this.describe(path));
    }
  }

  private describe(path: string): string {
    return describeLocation({ ...this.location, path: posix.join(this.location.path, path) });
  }
}
