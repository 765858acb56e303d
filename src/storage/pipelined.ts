/** Keeps several requests in flight, so that they share their round trips, and gives their answers in order. */
export async function* pipelined<Item, Answer>(
  items: AsyncIterable<Item> | Iterable<Item>,
  atOnce: number,
  request: (item: Item) => Promise<Answer>,
): AsyncIterable<Answer> {
  const inFlight: Promise<Answer>[] = [];
  try {
    for await (const item of items) {
      const answer = request(item);
      // A failure is thrown when its turn comes. Until then it must not count as unhandled.
      answer.catch(() => {});
      inFlight.push(answer);
      if (inFlight.length === atOnce) yield await inFlight.shift()!;
    }
    while (inFlight.length > 0) yield await inFlight.shift()!;
  } finally {
    await Promise.allSettled(inFlight);
  }
}
