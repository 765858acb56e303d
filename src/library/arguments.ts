// A caller in plain JavaScript has no compiler, and a slip such as `check` for `checkOnly` must not publish.
import { Stream } from "node:stream";
import { z } from "zod";
import { LadingError } from "../domain/errors.js";
import type { PieceBody } from "../domain/requests.js";
import { codeOf } from "../storage/failures.js";
import type { Lading } from "./lading.js";

const text = z.string();
const optionsOf = (shape: z.ZodRawShape): z.ZodType => z.strictObject(shape).partial().optional();
const startOptions = optionsOf({ source: text, checkOnly: z.boolean(), startDate: z.date() });
const signal = z.instanceof(AbortSignal);
const body = z.custom(
  (given) => Symbol.iterator in Object(given) || Symbol.asyncIterator in Object(given),
  "expected bytes, text or a stream",
);

export type Call = Exclude<keyof Lading, "close">;

const parameters: Record<Call | "connect", Record<string, z.ZodType>> = {
  connect: {
    options: optionsOf({
      config: text,
      settings: z.unknown(),
      databaseUrl: text,
      temporalAddress: text,
      log: z.object({ info: z.function(), warn: z.function(), error: z.function() }),
    }),
  },
  start: { manifest: text, options: startOptions },
  // To a replace, no files would mean no rows.
  startFiles: { files: z.array(text).min(1), feed: text, options: startOptions },
  announce: { source: text, paths: z.array(text) },
  announceEvent: {},
  pickup: { name: text, options: optionsOf({ params: z.record(text, text), date: text }) },
  putPiece: { piece: z.strictObject({ transfer: text.optional(), properties: z.unknown(), body }) },
  followTransfer: { id: text, options: optionsOf({ signal }) },
  receipt: { id: text },
  receipts: { limit: z.int().min(0).optional() },
  follow: { id: text, options: optionsOf({ onProgress: z.function(), signal }) },
  rejects: { id: text },
  replay: { id: text },
  approve: { id: text },
  cancel: { id: text },
  extend: { id: text, milliseconds: z.int().positive() },
  startWorker: {},
  startListener: {},
};

export function checkArguments(call: keyof typeof parameters, given: unknown[]): void {
  for (const [at, [name, type]] of Object.entries(parameters[call]).entries()) {
    const issue = type.safeParse(given[at]).error?.issues[0];
    if (issue)
      throw new LadingError("usage", `${call}: ${[name, ...issue.path].join(".")} is wrong. ${issue.message}.`);
  }
}

async function* bytesOf(parts: AsyncIterable<unknown> | Iterable<unknown>): AsyncIterable<Uint8Array> {
  try {
    for await (const part of parts) {
      if (typeof part === "string") yield Buffer.from(part);
      else if (part instanceof Uint8Array) yield part;
      else throw new LadingError("usage", "The piece's body has a part that is neither bytes nor text.");
    }
  } catch (error) {
    if (error instanceof LadingError) throw error;
    const finding = `The piece's body cannot be read (${codeOf(error) ?? "see the cause"}).`;
    throw new LadingError("usage", finding, undefined, { cause: error });
  }
}

/** Text is taken as UTF-8. */
export function bytesOfBody(given: PieceBody): AsyncIterable<Uint8Array> {
  // A stream may fail before it is read, which would end the process. Reading it then reports that failure.
  if (given instanceof Stream) given.on("error", () => {});
  return bytesOf(typeof given === "string" || given instanceof Uint8Array ? [given] : given);
}
