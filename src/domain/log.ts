type Write = (fields: Record<string, unknown>, message: string) => void;

/** Neither fields nor messages may hold a record's value or a secret. */
export interface Log {
  info: Write;
  warn: Write;
  error: Write;
}

export const silentLog: Log = { info() {}, warn() {}, error() {} };
