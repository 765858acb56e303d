import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import type { Site } from "../../client/sites.js";
import { hasCode } from "../../domain/errors.js";
import { piecesToJoin, type Piece } from "../../domain/pieces.js";
import type { Joining } from "../../domain/temporal-names.js";
import type { Build, Transfer } from "../../domain/transfer.js";
import { loadPieces, updatePieces } from "../../postgres/transfers/pieces.js";
import { giveUpTurn, markJoined, markPlaced, recordBuild } from "../../postgres/transfers/turn.js";
import { BufferPool } from "../../storage/buffer-pool.js";
import type { Input } from "../../transfers/header.js";
import { join, joinRulesOf } from "../../transfers/join.js";
import { readBody } from "../../transfers/piece-files.js";
import { placeBuild } from "../../transfers/place.js";
import type { Step } from "../boundary.js";
import { withTransfer } from "./current.js";
import { writeToken } from "./token.js";

/** Buffers read while the last is being written. */
const readAhead = 8;

/**
 * Builds the file, records the build, and only then moves it to the target. So an attempt that follows a crash finishes
 * that move, and never appends to a target that already has the pieces.
 */
export function joinPieces(step: Step, joining: Joining): Promise<void> {
  return withTransfer(step, joining, async (transfer, site) => {
    if (transfer.state !== "joining") return;
    try {
      const build = transfer.build ?? (await buildFile(step, site, transfer));
      if (!build) return;
      if (!transfer.placed && (await placeBuild(site.storage, build, transfer.target!)) === "outdated") {
        return await giveUpTurn(step.db, transfer.id, build);
      }
      // Once it has a token, a delivery may take the target, which then proves nothing any more.
      await markPlaced(step.db, transfer.id, build);
      await writeToken(step, site, transfer);
      await markJoined(step.db, transfer.id, build);
    } catch (error) {
      // A piece or the target was written again while it was being read.
      if (!hasCode(error, "file-changed")) throw error;
      await giveUpTurn(step.db, transfer.id, null);
    }
  });
}

/** Gives undefined if a piece has been lost, or another attempt got there first. */
async function buildFile(step: Step, { storage }: Site, transfer: Transfer): Promise<Build | undefined> {
  const { id, settings } = transfer;
  const { TargetMode, TotalPieces } = transfer.properties!;
  const pieces = piecesToJoin(await loadPieces(step.db, id));
  if (pieces.length !== TotalPieces) return void (await giveUpTurn(step.db, id, null));

  const pool = new BufferPool();
  const inputOf = (piece: Piece, at: number): Input => ({
    name: piece.body.path,
    size: piece.body.size,
    read() {
      step.report(`piece ${at + 1} of ${TotalPieces}`);
      return readBody(storage, piece, pool, step.signal);
    },
  });
  const replaces = (await storage.stat(transfer.target!)) ?? null;
  const existing = replaces && {
    name: replaces.path,
    size: replaces.size,
    read: () => storage.read(replaces, undefined, pool),
  };
  const rules = joinRulesOf(settings, transfer.properties!);
  const bytes = join(pieces.map(inputOf), rules, (TargetMode === "Append" && existing) || undefined);

  const path = `${settings.builderDirectory}/${id}.${randomUUID()}`;
  const file = await storage
    .write(path, readingAhead(bytes, pool), { overwrite: true })
    .finally(() => updatePieces(step.db, pieces));
  const build = { file: file!, replaces };
  if (await recordBuild(step.db, id, build)) return build;
  await storage.remove(build.file);
  return undefined;
}

async function* readingAhead(bytes: AsyncIterable<Buffer>, pool: BufferPool): AsyncIterable<Buffer> {
  for await (const part of Readable.from(bytes, { highWaterMark: readAhead }) as AsyncIterable<Buffer>) {
    yield part;
    pool.giveBack(part);
  }
}
