import { createHash } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { Digest } from "../domain/copy.js";
import { LadingError } from "../domain/errors.js";
import type { Location } from "../domain/settings.js";
import { describeLocation, makeFolder, type Bytes, type Storage, type Storages } from "../storage/index.js";
import { sha256Of } from "../storage/versions.js";

/** A place where files are added and never changed. */
export class Lake {
  readonly url: string;

  private constructor(
    private readonly storage: Storage,
    private readonly location: Location,
  ) {
    this.url = describeLocation(location);
  }

  static async open(storages: Storages, location: Location): Promise<Lake> {
    if (location.kind === "folder") await makeFolder(location.path);
    return new Lake(await storages.get(location), location);
  }

  /** Makes the next file newer than the last. Remote stores tell the time in whole seconds. */
  letClockTick(): Promise<void> {
    return setTimeout(this.location.kind === "folder" ? 10 : 1_000);
  }

  /**
   * Safe to repeat. A file that is there already must hold these very bytes.
   *
   * @param content Gives the same bytes each time.
   */
  async add(name: string, content: () => Bytes): Promise<Digest> {
    const hash = createHash("sha256");
    async function* hashed(): AsyncGenerator<Uint8Array> {
      for await (const part of content()) {
        hash.update(part);
        yield part;
      }
    }
    const written = await this.storage.write(name, hashed(), { overwrite: false });
    if (written) return { size: written.size, sha256: hash.digest("hex") };

    const found = await this.storage.stat(name);
    const sha256 = await sha256Of(content());
    if (found && (await sha256Of(this.storage.read(found))) === sha256) return { size: found.size, sha256 };
    throw new LadingError(
      "name-taken",
      `${this.url} already has a file ${name} with other contents, which was left as it is.`,
      "Give each Lading that writes there its own subscriptionId or payloadId.",
    );
  }
}
