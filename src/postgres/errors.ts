import pg from "pg";
import { LadingError } from "../domain/errors.js";

/** Lost connections, exhausted resources, shutdowns, failovers and deadlocks. */
const outage = /^(08|40|53|57|58|25006|25P03)/;
const denied = /^(28|42501|3D000)/;
/** Bad values, broken constraints and exceptions that triggers raise. */
const refusal = /^(22|23|27|44|P0|54000)/;

/**
 * Postgres quotes values in its messages, and a trigger can put one under any SQLSTATE. So a message is passed on only
 * where the server itself wrote it about something other than data.
 */
function safeMessage(error: pg.DatabaseError): string {
  const code = error.code ?? "";
  if (!refusal.test(code) && !error.where) return `${error.message} (SQLSTATE ${code})`;
  const names = { table: error.table, column: error.column, constraint: error.constraint };
  const places = Object.entries(names).flatMap(([kind, name]) => (name ? [`${kind} ${name}`] : []));
  return [`SQLSTATE ${code}`, ...places].join(", ");
}

/** The one place where the driver's errors become Lading's. */
export function translate(error: unknown, server: string): LadingError {
  if (error instanceof LadingError) return error;
  if (!(error instanceof pg.DatabaseError)) {
    const { message, code } = error as NodeJS.ErrnoException;
    if (/^SASL: .*password/.test(message)) {
      return new LadingError(
        "access-denied",
        `Postgres at ${server} needs a password.`,
        "Put it in DATABASE_URL or PGPASSWORD.",
      );
    }
    const finding = `Postgres at ${server} cannot be reached: ${message || code}.`;
    return new LadingError("unreachable", finding, "Check that it runs, and DATABASE_URL.");
  }
  const code = error.code ?? "";
  const said = safeMessage(error);
  const options = { cause: error };
  if (code === "55P03") {
    const finding = `Another session of Postgres at ${server} holds a lock on a table or row that is needed (SQLSTATE ${code}).`;
    return new LadingError("unreachable", finding, "pg_stat_activity shows the open transactions.", options);
  }
  if (outage.test(code))
    return new LadingError("unreachable", `Postgres at ${server} said: ${said}.`, undefined, options);
  if (denied.test(code)) {
    const nextStep = "Check DATABASE_URL and the role's grants with: lading doctor";
    return new LadingError("access-denied", `Postgres at ${server} said: ${said}.`, nextStep, options);
  }
  if (refusal.test(code) || error.routine === "exec_stmt_raise") {
    const nextStep = "The server's log has the details. Mend the data or the table, then replay.";
    return new LadingError("table-refused", `Postgres refused the records: ${said}.`, nextStep, options);
  }
  return new LadingError("unexpected", `Postgres said: ${said}.`, undefined, options);
}

export function serverErrorOf(error: unknown): pg.DatabaseError | undefined {
  return error instanceof LadingError && error.cause instanceof pg.DatabaseError ? error.cause : undefined;
}
