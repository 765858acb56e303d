import type { Problem } from "../../domain/errors.js";
import type { Transfer } from "../../domain/transfer.js";
import type { Sql } from "../database.js";

function findTransfers(sql: Sql, selection: string, values: unknown[]): Promise<Transfer[]> {
  return sql.rows(
    `select id, state, task_queue as "taskQueue", settings, properties, target, build, placed,
            (extract(epoch from expires_at - now()) * 1000)::bigint as "expiresIn"
     from lading._transfers where ${selection}`,
    values,
  );
}

export async function loadTransfer(sql: Sql, id: string): Promise<Transfer> {
  return (await findTransfers(sql, "id = $1", [id]))[0]!;
}

export async function lockTransfer(tx: Sql, id: string): Promise<Transfer> {
  return (await findTransfers(tx, "id = $1 for no key update", [id]))[0]!;
}

/** Those that a workflow should be running for, leaving out any whose starter may not have got that far yet. */
export function unclosedTransfers(sql: Sql, taskQueue: string): Promise<Transfer[]> {
  return findTransfers(sql, "closed_at is null and task_queue = $1 and noticed_at < now() - interval '3 s'", [
    taskQueue,
  ]);
}

export function transfersBehind(sql: Sql, id: string): Promise<Transfer[]> {
  return findTransfers(sql, "closed_at is null and state = 'queued' and behind = $1", [id]);
}

/** Call it before reading the pieces, so that any which come later signal again. */
export async function takeNews(sql: Sql, id: string): Promise<void> {
  await sql.run("update lading._transfers set has_news = false, last_error = null where id = $1", [id]);
}

/** Does nothing to one that has ended. A cancel is also too late once the file may have reached its target. */
export async function endTransfer(sql: Sql, id: string, { code, message }: Problem): Promise<void> {
  await sql.run(
    `update lading._transfers set state = $2, error = $3, ended_at = now(), behind = null, last_error = null
     where id = $1 and ended_at is null and ($2 = 'failed' or build is null)`,
    [id, code === "cancelled" ? "cancelled" : "failed", { code, message }],
  );
}

/** Gives false unless it failed for a cause on this side, before an append could have reached its target. */
export async function reopenTransfer(sql: Sql, id: string): Promise<boolean> {
  const reopened = await sql.run(
    `update lading._transfers
     set state = 'waiting', error = null, warnings = '{}', build = null, placed = false, ended_at = null, closed_at = null
     where id = $1 and closed_at is not null and (build is null or properties ->> 'TargetMode' = 'Replace')
       and error ->> 'code' in ('access-denied', 'settings', 'unexpected', 'cancelled', 'file-missing')`,
    [id],
  );
  return reopened > 0;
}

export async function noteTransferOutage(sql: Sql, id: string, problem: Problem): Promise<void> {
  await sql.run("update lading._transfers set last_error = $2 where id = $1", [id, problem]);
}

export async function addTransferWarning(sql: Sql, id: string, warning: string): Promise<void> {
  await sql.run("update lading._transfers set warnings = warnings || $2::text where id = $1 and $2 <> all(warnings)", [
    id,
    warning,
  ]);
}

/** Gives false if repeats have come meanwhile, which are still to be released. */
export async function markTransferClosed(sql: Sql, id: string): Promise<boolean> {
  const closed = await sql.run(
    `update lading._transfers set closed_at = now(), last_error = null
     where id = $1 and not (has_news and state = 'joined')`,
    [id],
  );
  return closed > 0;
}
