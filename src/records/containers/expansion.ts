import { LadingError } from "../../domain/errors.js";
import { maxRecordBytes } from "../format.js";
import type { DataFile } from "../reader.js";

const anyRatioUpTo = 1024 ** 3;
const maxRatio = 1000;

/** Room for what is not counted as a record: titles, headers and trailers. */
const uncountedRecords = 2;

export function refuseExtremeRatio(name: string, compressed: number, expanded: number): void {
  if (expanded <= anyRatioUpTo || expanded <= compressed * maxRatio) return;
  throw new LadingError(
    "limit-exceeded",
    `${name} expands to over 1 GB and more than ${maxRatio} times its size.`,
    "If that is what the sender meant, ask for it in smaller files.",
  );
}

/** Counts what comes out of a file, over all of its entries, and stops one that would never end. */
export class Expansion {
  private expanded = 0;

  constructor(
    private readonly file: DataFile,
    private readonly declared: number | null,
  ) {}

  async *limit(bytes: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const part of bytes) {
      this.expanded += part.length;
      refuseExtremeRatio(this.file.name, this.file.size, this.expanded);
      if (this.declared !== null && this.expanded > (this.declared + uncountedRecords) * maxRecordBytes) {
        throw new LadingError(
          "limit-exceeded",
          `${this.file.name} expands to more bytes than the ${this.declared} records declared for it can take.`,
          "Ask the sender to check the file and its recordCount.",
        );
      }
      yield part;
    }
  }
}
