import { randomUUID } from "node:crypto";

/** The name of a file that is still being written. Its dot marks it as a partial upload, which nothing picks up. */
export function temporaryName(): string {
  return `.lading-${randomUUID()}.tmp`;
}
