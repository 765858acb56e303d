import { deepEqual, equal } from "node:assert/strict";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { manifestXml } from "../support/sender.js";
import type { Cluster } from "./cluster.js";
import { digestOfRows, Model, type Action, type Row } from "./model.js";

export type Random = (below: number) => number;

/** One delivery on its way, for a fault that needs a hand in it. Its second token waits until that is done. */
export interface Sending {
  /** Resolves when the condition holds for the first file, as a row of lading.files. */
  firstFile(condition: string): Promise<void>;
  writeFirstToken(): void;
  /** Writes other records over the first file, in place and at the same size. */
  rewriteFirstFile(): void;
}

export const keys = 5_000;

/** One table, its sender, its model and its reader. */
export class Lane {
  readonly model = new Model();
  readonly interferences: ((sending: Sending) => Promise<void>)[] = [];
  reads = 0;
  private readonly receipts: string;

  constructor(
    private readonly cluster: Cluster,
    readonly table: string,
    readonly appends: boolean,
    private readonly random: Random,
  ) {
    this.receipts = `from lading._deliveries where process_type like '${table}\\_%'`;
  }

  get feeds(): object {
    const actions = this.appends ? ["append"] : ["upsert", "purge"];
    const rules = { table: this.table, blockSize: "4KB", holdIfRemoves: "100%" };
    return Object.fromEntries(actions.map((action) => [`${this.table}_${action}`, { ...rules, action }]));
  }

  async createTable(): Promise<void> {
    const key = this.appends ? "" : "primary key";
    await this.cluster.query(`create table ${this.table} (id bigint ${key}, value bigint, touched integer default 0)`);
  }

  async sendNext(): Promise<void> {
    await this.until(`select count(*) < 3 as holds ${this.receipts} and ended_at is null`);
    const action: Action = this.appends ? "append" : this.random(3) === 0 ? "purge" : "upsert";
    const name = `${this.table}-${this.model.counts.length}`;
    const path = (file: string) => join(this.cluster.inbox, this.table, `${name}${file}`);
    const recordsOf = (length: number) => Array.from({ length }, (): Row => [this.random(keys), this.random(3)]);
    const csv = (rows: Row[]) =>
      `id,value\n${rows.map(([id, value]) => `${String(id).padStart(4, "0")},${value}\n`).join("")}`;
    let first = recordsOf(1_000 + this.random(2_000));
    const second = recordsOf(this.random(500));

    mkdirSync(join(this.cluster.inbox, this.table), { recursive: true });
    writeFileSync(path("a.csv"), csv(first));
    writeFileSync(path("b.csv"), csv(second));
    writeFileSync(
      path(".xml"),
      manifestXml(`${this.table}_${action}`, { [`${name}a.csv`]: csv(first), [`${name}b.csv`]: csv(second) }),
    );
    await this.until(`select count(*) > ${this.model.counts.length} as holds ${this.receipts}`);

    const writeFirstToken = () => writeFileSync(path("a.csv.tok"), "");
    const interfere = this.interferences.shift() ?? (async () => writeFirstToken());
    await interfere({
      writeFirstToken,
      firstFile: (condition) =>
        this.until(`select ${condition} as holds from lading.files where name = '${name}a.csv'`),
      rewriteFirstFile: () => writeFileSync(path("a.csv"), csv((first = recordsOf(first.length))), { flag: "r+" }),
    });
    await sleep(this.random(1_000));
    this.model.deliver(action, [...first, ...second]);
    writeFileSync(path("b.csv.tok"), "");
  }

  /** In one snapshot, the table must be exactly what its published receipts add up to. */
  async read(): Promise<void> {
    const [{ digest, published, failures }] = await this.cluster.query(
      `select (select ${digestOfRows} from ${this.table}) as digest, count(*) filter (where state = 'published')::int as published,
              string_agg(id || ': ' || (error ->> 'message'), '; ') as failures ${this.receipts}`,
    );
    equal(failures, null);
    equal(
      digest,
      this.model.digests[published],
      `${this.table} is not what its first ${published} deliveries add up to`,
    );
    this.reads++;
  }

  async checkEnding(): Promise<void> {
    await this.until(`select bool_and(closed_at is not null) as holds ${this.receipts}`);
    await this.read();
    const counts = Object.keys(this.model.counts[0]).map((name) => `${name}::int`);
    const receipts = await this.cluster.query(
      `select ${counts} from lading.receipts where id in (select id ${this.receipts}) order by place`,
    );
    deepEqual(receipts, this.model.counts);
    const left = readdirSync(join(this.cluster.inbox, this.table));
    deepEqual(
      left.filter((name) => !name.endsWith(".tok")),
      [],
      "every file is archived",
    );
  }

  private async until(query: string): Promise<void> {
    const deadline = Date.now() + 300_000;
    while (!(await this.cluster.query(query))[0]?.holds) {
      if (Date.now() > deadline) throw new Error(`Stuck for five minutes: ${query}`);
      await sleep(50);
    }
  }
}
