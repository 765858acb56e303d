import type { Attempt, DeliveryFile } from "../domain/delivery.js";
import type { Block, Chunk, FilePlan } from "../records/reader.js";
import { copyBlock } from "./copy-block.js";
import type { Database, Sql } from "./database.js";
import { keepOpen, type StoredDelivery } from "./deliveries.js";
import { storeRejects } from "./rejects.js";
import { sessionLabel, stagingTable } from "./staging.js";

export interface LedgerChunk {
  /** Never used again, so a late activity attempt cannot mistake a new plan's chunk for its own. */
  id: number;
  file: number;
  /** Counts the file's chunks from 1. */
  number: number;
  plan: Chunk;
  staged: boolean;
}

/** The chunks of the version that `file` has seen, and of no other. */
export function loadChunks(sql: Sql, { id }: Attempt, file: DeliveryFile): Promise<LedgerChunk[]> {
  return sql.rows(
    `select c.id, c.file, c.number, c.plan, c.staged
     from lading._chunks c join lading._files f on f.delivery = c.delivery and f.index = c.file
     where c.delivery = $1 and c.file = $2 and f.seen = $3 order by c.number`,
    [id, file.index, file.seen],
  );
}

/** Does nothing if the file has a plan already, or is no longer in the version that was read. */
export async function storePlan(db: Database, attempt: Attempt, file: DeliveryFile, plan: FilePlan): Promise<void> {
  await db.transaction(
    async (tx) => {
      if (!(await keepOpen(tx, attempt, "share"))) return;
      await tx.run(
        `with planned as (
         update lading._files set state = 'planned', actual_sha256 = $4
         where delivery = $1 and index = $2 and state = 'ready' and seen = $3 returning index
       )
       insert into lading._chunks (delivery, file, number, plan)
       select $1, index, number, plan from planned, jsonb_array_elements($5) with ordinality c (plan, number)`,
        [attempt.id, file.index, file.seen, plan.sha256, JSON.stringify(plan.chunks)],
      );
    },
    { durable: false },
  );
}

/** Rolls back a chunk that another activity attempt has staged, or that nobody wants any more. */
class Unwanted extends Error {}

/** Stages a chunk's records and rejects, and marks it in the ledger, all in one commit. */
export async function storeChunk(
  db: Database,
  delivery: StoredDelivery,
  targetIndex: number,
  chunk: LedgerChunk,
  blocks: AsyncIterable<Block>,
  signal: AbortSignal,
): Promise<void> {
  const target = delivery.targets![targetIndex]!;
  const tally = { accepted: 0, purges: 0, rejected: 0 };
  const notes = { present: new Set<number>(), lacking: new Set<number>(), warnings: new Set<string>() };
  try {
    await db.transaction(
      async (tx) => {
        for await (const block of blocks) {
          const { accepted, misfits } = await copyBlock(tx, stagingTable(delivery, targetIndex), target, block);
          tally.accepted += accepted;
          tally.purges += block.purges;
          tally.rejected += await storeRejects(tx, delivery, chunk.file, block.rejects.concat(misfits));
          for (const column of block.present) notes.present.add(column);
          for (const column of block.lacking) notes.lacking.add(column);
          for (const warning of block.warnings) notes.warnings.add(warning);
        }
        if (!(await keepOpen(tx, delivery, "share"))) throw new Unwanted();
        const marked = await tx.run(
          `update lading._chunks
           set staged = true, accepted = $2, purges = $3, rejected = $4, present = $5, lacking = $6, warnings = $7
           where id = $1 and not staged`,
          [
            chunk.id,
            tally.accepted,
            tally.purges,
            tally.rejected,
            [...notes.present],
            [...notes.lacking],
            [...notes.warnings],
          ],
        );
        if (marked === 0) throw new Unwanted();
      },
      { label: sessionLabel(delivery, `chunk ${chunk.id}`), signal, durable: false },
    );
  } catch (error) {
    if (!(error instanceof Unwanted)) throw error;
  }
}
