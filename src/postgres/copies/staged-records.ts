import type { CopyField, Page } from "../../domain/copy.js";
import { LadingError } from "../../domain/errors.js";
import { positionOf } from "../../domain/position.js";
import type { Database, Transaction } from "../database.js";
import type { StoredDelivery } from "../deliveries.js";
import { sessionLabel, stagingTable } from "../staging.js";
import { isBlank, isIrregular, valueOf } from "./expressions.js";

/** Of CSV text. A page is also a Parquet row group, and is encoded without a pause. */
const pageBytes = 4 * 1024 * 1024;

/** So that no setting of the server, the database or the role shows in a copy. Every transaction sets DateStyle. */
const standardSpelling = `set local timezone = 'UTC'; set local intervalstyle = 'iso_8601';
                          set local extra_float_digits = 3; set local bytea_output = 'hex'`;

const inFile = (file: number): string => `position >= ${positionOf(file, 0)} and position < ${positionOf(file + 1, 0)}`;

/** What a published delivery has left in one staging table, to be copied. */
export class StagedRecords {
  private readonly table: string;

  constructor(
    private readonly db: Database,
    private readonly delivery: StoredDelivery,
    targetIndex: number,
    private readonly signal: AbortSignal,
  ) {
    this.table = stagingTable(delivery, targetIndex);
  }

  /** Lets each page be read by a short query of its own, so that no connection waits for the lake. */
  async index(): Promise<void> {
    const name = `${this.table.replace("lading.", "")}_position`;
    await this.reading((tx) => tx.run(`create index if not exists ${name} on ${this.table} (position)`));
  }

  /** For each field, whether the file has a value that only text can hold. */
  irregularFields(file: number, fields: CopyField[]): Promise<boolean[]> {
    return this.anyRecord(file, fields.map(isIrregular));
  }

  async hasBlankRecord(file: number, fields: CopyField[]): Promise<boolean> {
    return (await this.anyRecord(file, [fields.map(isBlank).join(" and ")])).includes(true);
  }

  /** Cuts a file's records into chunks of pages, by their size as CSV text. */
  async cut(file: number, fields: CopyField[], chunkSize: number): Promise<Page[][]> {
    const size = fields.map((field) => `coalesce(octet_length((${valueOf(field)})::text), 0) + 1`).join(" + ");
    const chunks = await this.reading((tx) =>
      tx.rows<{ pages: Page[] }>(
        `select json_agg(json_build_object('first', first, 'last', last, 'records', records) order by first) as pages
         from (
           select last_byte / $1 as chunk, min(position) as first, max(position) as last, count(*) as records
           from (
             select position, sum(${size}) over (order by position rows unbounded preceding) - 1 as last_byte
             from ${this.table} where ${inFile(file)}
           ) sized
           group by 1, last_byte / ${pageBytes}
         ) pages
         group by chunk order by chunk`,
        [chunkSize],
      ),
    );
    return chunks.map((chunk) => chunk.pages);
  }

  /** Each page as the output of a COPY in this format. */
  async *read(pages: Page[], fields: CopyField[], format: "csv" | "binary"): AsyncGenerator<Buffer> {
    for (const { first, last, records } of pages) {
      const query = `select ${fields.map(valueOf).join(", ")} from ${this.table}
                     where position between ${first} and ${last} order by position`;
      const { output, rows } = await this.reading((tx) => tx.copyOut(`copy (${query}) to stdout (format ${format})`));
      if (rows !== records) {
        throw new LadingError("count-mismatch", `${this.table} has ${rows} records where ${records} were counted.`);
      }
      yield output;
    }
  }

  /** For each condition, whether some record of the file meets it. */
  private async anyRecord(file: number, conditions: string[]): Promise<boolean[]> {
    const tests = conditions.map((condition) => `bool_or(${condition}) is true`);
    const query = `select array[${tests.join(", ")}] as found from ${this.table} where ${inFile(file)}`;
    return (await this.reading((tx) => tx.one<{ found: boolean[] }>(query))).found;
  }

  private reading<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.db.transaction(
      async (tx) => {
        // The table has no statistics, and a sort would only repeat what the index knows.
        await tx.run(`${standardSpelling}; set local enable_sort = off`);
        return work(tx);
      },
      { label: sessionLabel(this.delivery, "copy"), signal: this.signal },
    );
  }
}
