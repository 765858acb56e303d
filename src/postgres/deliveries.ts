import { openStates, type Attempt, type Delivery, type Origin } from "../domain/delivery.js";
import { LadingError, type Problem } from "../domain/errors.js";
import type { Target } from "./catalog/target.js";
import { quoteText, type Sql } from "./database.js";

export interface StoredDelivery extends Delivery {
  /** Null until a worker has checked the tables and made their staging tables. */
  targets: Target[] | null;
}

/** SQL that is true of the attempt given as $1 and $2, while it is in one of the states. */
export function attemptIn(states: readonly string[]): string {
  return `id = $1 and attempt = $2 and state in (${states.map(quoteText).join(", ")})`;
}

export function isoTime(column: string): string {
  return `to_char(${column} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;
}

export function findDeliveries(sql: Sql, condition: string, values: unknown[]): Promise<StoredDelivery[]> {
  return sql.rows(
    `select id, attempt, place, state, task_queue as "taskQueue", process_type as "processType", origin, manifest,
            pickup, check_only as "checkOnly", feeds, targets, approved, error, closed_at is not null as closed,
            owes_copy as "owesCopy", ${isoTime("runtime")} as runtime, ${isoTime("start_date")} as "startDate"
     from lading._deliveries where ${condition} order by place`,
    values,
  );
}

export function noSuchDelivery(id: string): LadingError {
  const nextStep = id.startsWith("transfer-")
    ? "A transfer takes status, cancel and replay."
    : "List them with: lading status";
  return new LadingError("usage", `There is no delivery ${id}.`, nextStep);
}

export async function loadDelivery(sql: Sql, id: string): Promise<StoredDelivery> {
  const [delivery] = await findDeliveries(sql, "id = $1", [id]);
  if (!delivery) throw noSuchDelivery(id);
  return delivery;
}

/** Whether the attempt may still write. If so, it cannot end before this transaction does. */
export async function keepOpen(tx: Sql, { id, attempt }: Attempt, lock: "share" | "no key update"): Promise<boolean> {
  const open = await tx.rows(`select from lading._deliveries where ${attemptIn(openStates)} for ${lock}`, [
    id,
    attempt,
  ]);
  return open.length > 0;
}

/** Gives false if the attempt had already ended. */
export async function endAttempt(sql: Sql, { id, attempt }: Attempt, { code, message }: Problem): Promise<boolean> {
  const ended = await sql.run(
    `update lading._deliveries
     set state = $3, error = $4, ended_at = now(), deadline = null, behind = null, last_error = null,
         outcomes = null, removed_rows = 0
     where ${attemptIn(openStates)}`,
    [id, attempt, code === "cancelled" ? "cancelled" : "failed", { code, message }],
  );
  return ended > 0;
}

/** Lets a held delivery go on under the doubt that it was held for. Gives false if it is not held. */
export async function approveAttempt(sql: Sql, { id, attempt }: Attempt): Promise<boolean> {
  const approved = await sql.run(
    `update lading._deliveries set state = 'queued', approved = doubt, error = null where ${attemptIn(["held"])}`,
    [id, attempt],
  );
  return approved > 0;
}

/** Gives false if the attempt waits for no file. */
export async function extendAttempt(sql: Sql, { id, attempt }: Attempt, milliseconds: number): Promise<boolean> {
  const later = "deadline + $3 * interval '1 ms'";
  const extended = await sql.run(
    `update lading._deliveries set extended_until = ${later}, deadline = ${later}
     where ${attemptIn(["waiting", "staging"])} and deadline is not null`,
    [id, attempt, milliseconds],
  );
  return extended > 0;
}

export async function noteOutage(sql: Sql, { id, attempt }: Attempt, problem: Problem | null): Promise<void> {
  await sql.run("update lading._deliveries set last_error = $3 where id = $1 and attempt = $2 and closed_at is null", [
    id,
    attempt,
    problem,
  ]);
}

export async function addWarnings(sql: Sql, { id, attempt }: Attempt, warnings: string[]): Promise<void> {
  if (warnings.length === 0) return;
  await sql.run(
    `update lading._deliveries
     set warnings = warnings || array(select new from unnest($3::text[]) new where new <> all(warnings))
     where id = $1 and attempt = $2`,
    [id, attempt, [...new Set(warnings)]],
  );
}

export async function markClosed(sql: Sql, { id, attempt }: Attempt): Promise<void> {
  await sql.run(
    `update lading._deliveries set closed_at = now(), last_error = null, behind = null
     where id = $1 and attempt = $2 and ended_at is not null and closed_at is null`,
    [id, attempt],
  );
}

/** Those that a workflow should be running for, leaving out any whose starter may not have got that far yet. */
export function unclosedDeliveries(sql: Sql, taskQueue: string, id?: string): Promise<StoredDelivery[]> {
  return findDeliveries(
    sql,
    "closed_at is null and task_queue = $1 and id = coalesce($2, id) and started_at < now() - interval '3 s'",
    [taskQueue, id],
  );
}

/** Also those of which only the copy has failed. */
export function failedDeliveries(
  sql: Sql,
  taskQueue: string,
  { since, feed }: { since?: Date; feed?: string },
): Promise<StoredDelivery[]> {
  return findDeliveries(
    sql,
    `(state = 'failed' and not check_only or owes_copy and closed_at is not null)
     and task_queue = $1 and noticed_at >= coalesce($2, noticed_at)
     and ($3::text is null or process_type = $3 or feeds @> jsonb_build_array(jsonb_build_object('name', $3::text)))`,
    [taskQueue, since, feed],
  );
}

/**
 * The deliveries that a change to these paths concerns: those that wait for files, and those that have failed. One that
 * has only just failed counts anyway, since its file may have been mended while it was still running.
 */
export function deliveriesConcerning(
  sql: Sql,
  taskQueue: string,
  source: string,
  paths: string[],
): Promise<StoredDelivery[]> {
  return findDeliveries(
    sql,
    `task_queue = $1 and origin ->> 'source' = $2
     and (closed_at is null and state in ('waiting', 'staging') or state = 'failed' and not check_only)
     and (ended_at > now() - interval '1 minute' or manifest ->> 'path' = any($3)
          or exists (select from lading._files where delivery = id and path = any($3)))`,
    [taskQueue, source, paths],
  );
}

export async function deliveriesOfManifest(sql: Sql, origin: Origin, path: string): Promise<StoredDelivery[]> {
  return findDeliveries(sql, "origin = $1 and manifest ->> 'path' = $2 and not check_only", [origin, path]);
}
