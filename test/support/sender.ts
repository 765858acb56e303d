/** A CSV file with one record a line, or any file with what the manifest is to say of it. */
export type Sent =
  | string
  | { content: string | Uint8Array; recordCount?: number; size?: number | null; sha256?: string; processType?: string };

export function manifestXml(processType: string, files: Record<string, Sent>): string {
  const entries = Object.entries(files).map(([name, sent]) => {
    const { content, ...said } = typeof sent === "string" ? { content: sent } : sent;
    const recordCount = said.recordCount ?? String(content).trimEnd().split("\n").length - 1;
    return { name, size: Buffer.byteLength(content), ...said, recordCount };
  });
  const elements = (entry: object) =>
    Object.entries(entry)
      .map(([name, value]) =>
        value === null ? "" : `<${name}>${String(value).replace(/[&<]/g, (c) => `&#${c.charCodeAt(0)};`)}</${name}>`,
      )
      .join("");
  const totalRecordCount = entries.reduce((total, entry) => total + entry.recordCount, 0);
  const list = entries.map((entry) => `<file>${elements(entry)}</file>`).join("\n");
  return `<?xml version="1.0"?>\n<manifest>${elements({ processType, totalRecordCount })}<files>\n${list}\n</files></manifest>\n`;
}

/** `id,v` with the ids from `first` to `last`. */
export function numbered(first: number, last: number, value = "a"): string {
  return `id,v\n${Array.from({ length: last - first + 1 }, (_, at) => `${first + at},${value}\n`).join("")}`;
}
