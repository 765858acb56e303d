/** Reads a stream whose first bytes say how. `read` gets at least `size` of them, or all, and the stream from an offset. */
export async function* peek<Item>(
  bytes: AsyncIterable<Buffer>,
  size: number,
  read: (head: Buffer, from: (offset: number) => AsyncIterable<Buffer>) => AsyncIterable<Item>,
): AsyncIterable<Item> {
  const parts = bytes[Symbol.asyncIterator]();
  try {
    const first: Buffer[] = [];
    for (let seen = 0; seen < size; seen += first.at(-1)!.length) {
      const next = await parts.next();
      if (next.done) break;
      first.push(next.value);
    }
    const head = Buffer.concat(first);
    yield* read(head, async function* (offset) {
      yield head.subarray(offset);
      yield* { [Symbol.asyncIterator]: () => parts };
    });
  } finally {
    await parts.return?.();
  }
}
