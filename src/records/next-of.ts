/** Finds the next of a few bytes at the speed of `indexOf`. What it has found is kept, so a rare one costs one search. */
export class NextOf {
  private bytes: Buffer | undefined;
  private readonly found: number[];

  constructor(private readonly wanted: number[]) {
    this.found = wanted.map(() => -1);
  }

  /** Gives -1 if there is none. On the same bytes, `from` may never go back. */
  find(bytes: Buffer, from: number): number {
    const { wanted, found } = this;
    if (bytes !== this.bytes) found.fill(-1);
    this.bytes = bytes;
    let nearest = bytes.length;
    for (let which = 0; which < wanted.length; which++) {
      if (found[which]! < from) {
        const at = bytes.indexOf(wanted[which]!, from);
        found[which] = at < 0 ? bytes.length : at;
      }
      nearest = Math.min(nearest, found[which]!);
    }
    return nearest < bytes.length ? nearest : -1;
  }
}
