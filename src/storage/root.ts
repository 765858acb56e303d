import type { PlatformPath } from "node:path";
import { leavesSource } from "../domain/paths.js";

/** A source's folder, as the boundary that no path may cross, for the kinds that have links. */
export class Root {
  /**
   * @param path The folder, with every link followed.
   * @param realPathOf Follows every link of a path. Gives undefined if there is nothing at its end.
   */
  constructor(
    readonly path: string,
    private readonly realPathOf: (path: string) => Promise<string | undefined>,
    private readonly paths: PlatformPath,
  ) {}

  /** Where a path leads once every link is followed. It need not exist. */
  async follow(path: string): Promise<string> {
    const real = await this.followLinks(this.paths.join(this.path, path));
    if (this.pathOf(real) === undefined) throw leavesSource(path);
    return real;
  }

  /** As `follow`, but gives a link at the end of the path itself: the name to create or remove. */
  async entry(path: string): Promise<string> {
    const [folder] = await Promise.all([
      this.followLinks(this.paths.dirname(this.paths.join(this.path, path))),
      this.follow(path),
    ]);
    if (this.pathOf(folder) === undefined) throw leavesSource(path);
    return this.paths.join(folder, this.paths.basename(path));
  }

  /** The path within the source of a real path, or undefined if it lies outside. */
  pathOf(real: string): string | undefined {
    const path = this.paths.relative(this.path, real);
    const parts = path.split(this.paths.sep);
    return parts[0] === ".." || this.paths.isAbsolute(path) ? undefined : parts.join("/");
  }

  private async followLinks(path: string): Promise<string> {
    const parent = this.paths.dirname(path);
    if (path === this.path || path === parent) return path;
    return (await this.realPathOf(path)) ?? this.paths.join(await this.followLinks(parent), this.paths.basename(path));
  }
}
