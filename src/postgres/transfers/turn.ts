import type { Build, Transfer } from "../../domain/transfer.js";
import type { Database, Sql } from "../database.js";

/**
 * Gives a complete transfer its target, unless another has it or a complete one with an earlier StartTime wants it. One
 * that still waits for pieces holds back nobody. Pieces that have not been compared yet also delay the turn.
 */
export function takeTurn(db: Database, { id, target }: Transfer): Promise<void> {
  return db.transaction(async (tx) => {
    await tx.run("select pg_advisory_xact_lock(hashtextextended('lading target ' || $1, 0))", [target]);
    const [ahead] = await tx.rows<{ id: string }>(
      `select other.id from lading._transfers own
       join lading._transfers other using (task_queue, source, target)
       join lading.transfers shown on shown.id = other.id
       where own.id = $1 and other.id <> $1 and other.closed_at is null and other.ended_at is null
         and (other.state = 'joining'
              or (other.properties -> 'StartTime', other.place) < (own.properties -> 'StartTime', own.place)
                 and cardinality(shown.pieces) >= shown.total_pieces)
       order by other.properties -> 'StartTime' desc, other.place desc limit 1`,
      [id],
    );
    await tx.run(
      `update lading._transfers set state = $2, behind = $3
       where id = $1 and state in ('waiting', 'queued') and not has_news`,
      [id, ahead ? "queued" : "joining", ahead?.id],
    );
  });
}

/** Of two activity attempts that have both built the file, only one is told to go on. */
export async function recordBuild(sql: Sql, id: string, build: Build): Promise<boolean> {
  const recorded = await sql.run(
    "update lading._transfers set build = $2 where id = $1 and state = 'joining' and build is null",
    [id, build],
  );
  return recorded > 0;
}

/** Goes back to collecting pieces, unless the recorded build is another than the one given. */
export async function giveUpTurn(sql: Sql, id: string, build: Build | null): Promise<void> {
  await sql.run(
    `update lading._transfers set state = 'waiting', build = null, behind = null
     where id = $1 and state in ('queued', 'joining') and build is not distinct from $2::jsonb and not placed`,
    [id, build],
  );
}

export async function markPlaced(sql: Sql, id: string, build: Build): Promise<void> {
  await sql.run("update lading._transfers set placed = true where id = $1 and build = $2", [id, build]);
}

export async function markJoined(sql: Sql, id: string, build: Build): Promise<void> {
  await sql.run(
    `update lading._transfers set state = 'joined', ended_at = now(), last_error = null
     where id = $1 and state = 'joining' and build = $2`,
    [id, build],
  );
}
