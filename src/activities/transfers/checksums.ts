import pLimit from "p-limit";
import type { Site } from "../../client/sites.js";
import type { Piece } from "../../domain/pieces.js";
import { updatePieces } from "../../postgres/transfers/pieces.js";
import { BufferPool } from "../../storage/buffer-pool.js";
import { falseIfChanged } from "../../storage/versions.js";
import { readBody } from "../../transfers/piece-files.js";
import type { Step } from "../boundary.js";

/** Reads the bodies that have no checksum yet, before a repeat can overwrite them. Updates `pieces` too. */
export async function takeChecksums(step: Step, { storage }: Site, pieces: Piece[]): Promise<void> {
  const unread = pieces.filter((piece) => piece.state === "received" && piece.checksum === null);
  const pool = new BufferPool();
  const readToEnd = async (piece: Piece): Promise<void> => {
    step.report(`reading piece ${piece.number}`);
    for await (const part of readBody(storage, piece, pool, step.signal)) pool.giveBack(part);
  };
  await pLimit(4).map(unread, (piece) => readToEnd(piece).catch(falseIfChanged));
  await updatePieces(step.db, unread);
}
