import type { Location } from "../domain/settings.js";
import { openStorage } from "./open-storage.js";
import type { Storage } from "./storage.js";

/** One open storage per location, so that everything in a process shares its connections. */
export class Storages {
  private readonly opened = new Map<string, Promise<Storage>>();

  get(location: Location): Promise<Storage> {
    const key = JSON.stringify(location, Object.keys(location).sort());
    const storage = this.opened.get(key) ?? openStorage(location);
    this.opened.set(key, storage);
    return storage;
  }

  async close(): Promise<void> {
    const storages = [...this.opened.values()];
    this.opened.clear();
    await Promise.allSettled(storages.map(async (storage) => (await storage).close()));
  }
}
