import type { StoredFile } from "./stored-file.js";
import type { TransferProperties } from "./transfer.js";

/** One arrival of a piece. A repeat is another, with the same number. */
export interface Piece {
  arrival: string;
  number: number;
  body: StoredFile;
  propertiesFile: StoredFile;
  /** A `lost` body was overwritten or removed before the join. A `refused` piece stays where it is. */
  state: "received" | "lost" | "refused" | "released";
  /** Null until its body has been read. */
  checksum: string | null;
}

export const resendTransferStep = "Have the sender send the file again, under a new TransferId.";

const gapsInMessage = 20;

/** The first arrival of each number that can still be read, in the order of the file. */
export function piecesToJoin(pieces: readonly Piece[]): Piece[] {
  const received = pieces.filter((piece) => piece.state === "received");
  const firsts = new Map(received.toReversed().map((piece) => [piece.number, piece]));
  return [...firsts.values()].sort((a, b) => a.number - b.number);
}

/**
 * Such as `2, 5-9`, or null if none is missing. Until the first or the last piece shows whether the sender counts from
 * 0 or from 1, either may be the one.
 *
 * @param numbers Distinct and in order.
 */
export function missingPieces(numbers: readonly number[], total: number): string | null {
  const gaps: string[] = [];
  const inner = numbers.filter((number) => number > 0 && number < total);
  let expected = 1;
  for (const number of [...inner, total]) {
    if (number > expected) gaps.push(number - 1 === expected ? `${expected}` : `${expected}-${number - 1}`);
    expected = number + 1;
  }
  if (inner.length === numbers.length) gaps.push(`${total} (or 0)`);
  if (gaps.length === 0) return null;
  return [...gaps.slice(0, gapsInMessage), ...(gaps.length > gapsInMessage ? ["and more"] : [])].join(", ");
}

/** How a piece's properties differ from those of its transfer, if they do. */
export function disagreement(path: string, piece: TransferProperties, agreed: TransferProperties): string | undefined {
  const optional = { SourceEncoding: undefined, HeaderEnd: undefined };
  const names = Object.keys({ ...agreed, ...optional }) as (keyof TransferProperties)[];
  const name = names.find((property) => piece[property] !== agreed[property]);
  return name && `${path} has ${name} ${piece[name] ?? "unset"}, but earlier pieces have ${agreed[name] ?? "none"}.`;
}

/** The pieces that contradict an earlier one, each with its finding. They must be in the order of their arrival. */
export function conflictsAmong(pieces: readonly Piece[], total: number): Map<Piece, string> {
  const read = pieces.filter((piece) => piece.checksum !== null);
  const firstChecksums = new Map(read.toReversed().map((piece) => [piece.number, piece.checksum]));
  const withOtherBytes = read.filter((piece) => piece.checksum !== firstChecksums.get(piece.number));
  const ends = pieces.filter(({ number }) => number === 0 || number === total);
  const atOtherEnd = ends.filter(({ number }) => number !== ends[0]!.number);

  const conflicts = new Map<Piece, string>();
  for (const piece of withOtherBytes) {
    conflicts.set(piece, `Piece ${piece.number} has arrived again with other bytes, as ${piece.body.path}.`);
  }
  for (const piece of atOtherEnd) {
    conflicts.set(
      piece,
      `With ${piece.body.path} it has both piece 0 and piece ${total}, but TotalPieces is ${total}.`,
    );
  }
  return conflicts;
}
