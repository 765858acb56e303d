import { posix } from "node:path";
import type { FileEntryWithStats, Stats } from "ssh2";
import type { StoredFile } from "../../domain/stored-file.js";
import { ignoring } from "../failures.js";
import { Root } from "../root.js";
import { childOf, type Entry, type Folder } from "../walk.js";
import { ignoreMissing, SftpFailure, status } from "./errors.js";
import type { Session } from "./session.js";

export async function findRoot(session: Session, path: string): Promise<Root> {
  const [real, stats] = await Promise.all([realPathOf(session, path), statsOf(session, path)]);
  if (real === undefined || !stats?.isDirectory()) throw new SftpFailure("the source's folder does not exist");
  return new Root(real, (within) => realPathOf(session, within), posix);
}

function realPathOf(session: Session, path: string): Promise<string | undefined> {
  return session.request<string>((sftp, done) => sftp.realpath(path, done)).catch(ignoreMissing);
}

export function statsOf(session: Session, path: string, how: "stat" | "lstat" = "stat"): Promise<Stats | undefined> {
  return session.request<Stats>((sftp, done) => sftp[how](path, done)).catch(ignoreMissing);
}

export function storedFile(path: string, stats: Stats | undefined): StoredFile | undefined {
  if (!stats?.isFile()) return undefined;
  return { path, size: stats.size, modifiedAt: stats.mtime * 1000, version: `${stats.size}-${stats.mtime}` };
}

export async function* entriesOf(session: Session, root: Root, folder: Folder): AsyncIterable<Entry> {
  for await (const { filename, attrs } of namesIn(session, posix.join(root.path, folder.realPath))) {
    if (filename.includes("/")) continue;
    const path = childOf(folder.path, filename);
    const ownPath = childOf(folder.realPath, filename);
    const linked = attrs.isSymbolicLink();
    const { realPath, stats } = linked ? await followLink(session, root, ownPath) : { realPath: ownPath, stats: attrs };
    const file = storedFile(path, stats);
    if (file) yield { file };
    else if (realPath !== undefined && stats?.isDirectory()) yield { folder: { path, realPath }, linked };
  }
}

async function followLink(session: Session, root: Root, link: string): Promise<{ realPath?: string; stats?: Stats }> {
  const target = await realPathOf(session, posix.join(root.path, link)).catch(ignoring(status.denied));
  const realPath = target && root.pathOf(target);
  return target && realPath !== undefined ? { realPath, stats: await statsOf(session, target) } : {};
}

async function* namesIn(session: Session, folder: string): AsyncIterable<FileEntryWithStats> {
  const handle = await session.request<Buffer>((sftp, done) => sftp.opendir(folder, done)).catch(ignoreMissing);
  if (!handle) return;
  const nextPage = (): Promise<FileEntryWithStats[] | undefined> =>
    session.request<FileEntryWithStats[]>((sftp, done) => sftp.readdir(handle, done)).catch(ignoring(status.endOfFile));
  try {
    for (let page; (page = await nextPage());) yield* page;
  } finally {
    await session.release(handle);
  }
}
