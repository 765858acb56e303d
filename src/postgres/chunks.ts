import type { Attempt, DeliveryFile } from "../domain/delivery.js";
import type { Block, Chunk, FilePlan } from "../records/reader.js";
import { copyBlock } from "./copy-block.js";
import type { Database, Sql, Transaction } from "./database.js";
import { keepOpen, type StoredDelivery } from "./deliveries.js";
import { lookup } from "./lookup.js";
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

/** The chunks of the versions that the files have seen, and of no others. */
export function loadChunks(sql: Sql, { id }: Attempt, files: DeliveryFile[]): Promise<LedgerChunk[]> {
  const versions = files.map(({ index, seen }) => ({ index, seen }));
  return sql.rows(
    `select c.id, c.file, c.number, c.plan, c.staged
     from lading._chunks c
     where c.delivery = $1 and c.file = any($2)
       and (select seen from lading._files where delivery = $1 and index = c.file) = $3::jsonb -> c.file::text -> 'seen'
     order by c.file, c.number`,
    [id, ...lookup(versions, "index")],
  );
}

export type PlannedFile = FilePlan & Pick<DeliveryFile, "index" | "seen">;

/** Leaves out a file that has a plan already, or is no longer in the version that was read. */
export async function storePlans(db: Database, attempt: Attempt, files: PlannedFile[]): Promise<void> {
  if (files.length === 0) return;
  const store = async (tx: Transaction): Promise<void> => {
    if (!(await keepOpen(tx, attempt, "share"))) return;
    await tx.run(
      `with planned as (
         update lading._files set state = 'planned', actual_sha256 = $3::jsonb -> index::text ->> 'sha256'
         where delivery = $1 and index = any($2) and state = 'ready' and seen = $3::jsonb -> index::text -> 'seen'
         returning index, $3::jsonb -> index::text -> 'chunks' as chunks
       )
       insert into lading._chunks (delivery, file, number, plan)
       select $1, index, number, plan from planned, jsonb_array_elements(chunks) with ordinality c (plan, number)`,
      [attempt.id, ...lookup(files, "index")],
    );
  };
  await db.transaction(store, { durable: false });
}

export interface ChunkToStore extends LedgerChunk {
  targetIndex: number;
  blocks: AsyncIterable<Block>;
}

type Tally = Pick<Block, "accepted" | "purges" | "present" | "lacking" | "warnings"> & { id: number; rejected: number };

const union = <Item>(some: Item[], more: Item[]): Item[] => [...new Set([...some, ...more])];

async function copyChunk(tx: Transaction, delivery: StoredDelivery, chunk: ChunkToStore): Promise<Tally> {
  const [staging, target] = [stagingTable(delivery, chunk.targetIndex), delivery.targets![chunk.targetIndex]!];
  const tally: Tally = { id: chunk.id, accepted: 0, purges: 0, rejected: 0, present: [], lacking: [], warnings: [] };
  for await (const block of chunk.blocks) {
    const { accepted, misfits } = await copyBlock(tx, staging, target, block);
    tally.accepted += accepted;
    tally.purges += block.purges;
    tally.rejected += await storeRejects(tx, delivery, chunk.file, block.rejects.concat(misfits));
    tally.present = union(tally.present, block.present);
    tally.lacking = union(tally.lacking, block.lacking);
    tally.warnings = union(tally.warnings, block.warnings);
  }
  return tally;
}

/** Rolls back chunks of which another activity attempt has staged one, or that nobody wants any more. */
class Unwanted extends Error {}

/** Stages the chunks' records and rejects, and marks them in the ledger, all in one commit. */
export async function storeChunks(
  db: Database,
  delivery: StoredDelivery,
  chunks: ChunkToStore[],
  signal: AbortSignal,
): Promise<void> {
  if (chunks.length === 0) return;
  const store = async (tx: Transaction): Promise<void> => {
    const tallies: Tally[] = [];
    for (const chunk of chunks) tallies.push(await copyChunk(tx, delivery, chunk));
    if (!(await keepOpen(tx, delivery, "share"))) throw new Unwanted();
    const marked = await tx.run(
      `update lading._chunks c
       set staged = true, (accepted, purges, rejected, present, lacking, warnings) = (
             select accepted, purges, rejected, present, lacking, warnings
             from jsonb_populate_record(c, $2::jsonb -> c.id::text))
       where id = any($1) and not staged`,
      lookup(tallies, "id"),
    );
    if (marked < chunks.length) throw new Unwanted();
  };
  try {
    await db.transaction(store, { label: sessionLabel(delivery, `chunk ${chunks[0]!.id}`), signal, durable: false });
  } catch (error) {
    if (!(error instanceof Unwanted)) throw error;
  }
}
