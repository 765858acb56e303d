import iconv from "iconv-lite";
import { LadingError } from "../domain/errors.js";
import { separatorTexts, type Encoding } from "../domain/feed.js";
import { resendTransferStep } from "../domain/pieces.js";
import type { TransferSettings } from "../domain/settings.js";
import type { TransferProperties } from "../domain/transfer.js";
import { byteOrderMark, headerText, open, type Opened, type Input } from "./header.js";
import { recode } from "./recode.js";

export interface JoinRules extends Pick<TransferSettings, "encoding" | "commonHeader" | "recordSeparator"> {
  sourceName: string;
  sourceEncoding: Encoding;
}

/** A header that the sender declares counts even where the settings expect none, or it would be joined in as records. */
export function joinRulesOf(settings: TransferSettings, properties: TransferProperties): JoinRules {
  const { SourceName: sourceName, SourceEncoding: sourceEncoding = settings.encoding, HeaderEnd } = properties;
  const declared = HeaderEnd && !settings.commonHeader && { commonHeader: true, recordSeparator: HeaderEnd };
  return { ...settings, ...declared, sourceName, sourceEncoding };
}

/** The bytes of the joined file, after those of the target that it is appended to, if there is one. */
export async function* join(pieces: Input[], rules: JoinRules, appendTo?: Input): AsyncIterable<Buffer> {
  const existing = appendTo?.size ? appendTo : undefined;
  const filled = pieces.filter((piece) => piece.size > 0);
  const isUntouched = rules.sourceEncoding === rules.encoding && !rules.commonHeader;
  if (isUntouched || filled.length === 0) {
    yield* concatenate(existing ? [existing, ...filled] : filled);
    return;
  }

  // Without a common header, even the byte-order mark may be spread over two pieces.
  const whole = { ...filled[0]!, read: () => concatenate(filled) };
  const [leader, ...others] = rules.commonHeader ? filled : [whole];
  const target = existing && (yield* copyTarget(existing, rules));
  const first = await open(leader!, { ...rules, encoding: rules.sourceEncoding }, rules.commonHeader);
  try {
    if (target) expectHeader(first, leader!.name, target, existing.name, rules);
    const text = textOf(first, leader!.name, others, rules, !target);
    const encoding = target?.encoding ?? encodingOfNewTarget(first, rules);
    const keepsBytes = target ? encoding === first.encoding : rules.encoding === rules.sourceEncoding;
    if (!keepsBytes && !target && rules.encoding === "UTF-16") yield byteOrderMark(encoding);
    yield* keepsBytes ? text : recode(rules.sourceName, text, first.encoding, encoding);
  } finally {
    await first.rest.return?.();
  }
}

function encodingOfNewTarget(first: Opened, { encoding, sourceEncoding }: JoinRules): Encoding {
  if (encoding === sourceEncoding) return first.encoding;
  return encoding === "UTF-16" ? "UTF-16LE" : encoding;
}

async function* concatenate(files: Input[]): AsyncIterable<Buffer> {
  for (const file of files) yield* file.read();
}

/** With a common header the file is one of records, so its last is ended before the next begins. */
async function* copyTarget(existing: Input, rules: JoinRules): AsyncGenerator<Buffer, Opened> {
  const target = await open(existing, rules, rules.commonHeader);
  const separator = iconv.encode(separatorTexts[rules.recordSeparator], target.encoding);
  let tail = Buffer.alloc(0);
  for await (const part of withHeader(target)) {
    tail = Buffer.concat([tail, part.subarray(-separator.length)]).subarray(-separator.length);
    yield part;
  }
  if (rules.commonHeader && !tail.equals(separator)) yield separator;
  return target;
}

async function* withHeader({ header, rest }: Opened): AsyncIterable<Buffer> {
  try {
    yield header;
    yield* rest;
  } finally {
    await rest.return?.();
  }
}

/** Headers are dropped as bytes, since what follows one may be the second half of a character. */
async function* textOf(
  first: Opened,
  firstName: string,
  others: Input[],
  rules: JoinRules,
  startsTarget: boolean,
): AsyncIterable<Buffer> {
  if (startsTarget) yield first.header;
  yield* first.rest;
  for (const piece of others) {
    const opened = await open(piece, { ...rules, encoding: first.encoding }, true);
    try {
      expectHeader(opened, piece.name, first, firstName, rules);
      yield* opened.rest;
    } finally {
      await opened.rest.return?.();
    }
  }
}

function expectHeader(found: Opened, name: string, expected: Opened, expectedName: string, rules: JoinRules): void {
  if (headerText(found, rules) === headerText(expected, rules)) return;
  const finding = `The header of ${name}, up to its first ${rules.recordSeparator}, differs from that of ${expectedName}.`;
  throw new LadingError(
    "pieces-conflict",
    `${finding} Under commonHeader or HeaderEnd, each piece must start with it.`,
    resendTransferStep,
  );
}
