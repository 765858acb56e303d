import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { defaultFeed, loadSettings } from "../../config/index.js";
import { sum } from "../../domain/counts.js";
import { LadingError } from "../../domain/errors.js";
import type { Manifest, ManifestFile } from "../../domain/manifest.js";
import { isToken, pathWithin, tokenSuffixes } from "../../domain/paths.js";
import type { FeedSettings } from "../../domain/settings.js";
import { printable } from "../../domain/text.js";
import { writeManifest } from "../../manifest/index.js";
import { countRecords } from "../../records/index.js";
import { openStorage, type Storage } from "../../storage/index.js";
import type { GlobalOptions } from "../options.js";
import { table } from "../output/table.js";

interface ManifestOptions extends GlobalOptions {
  processType: string;
  out?: string;
}

/** A sender needs no settings, but counts by the feed's own if it has them. */
async function feedOf({ config, processType }: ManifestOptions): Promise<FeedSettings> {
  const settings = existsSync(config) ? await loadSettings(config) : undefined;
  return settings?.feeds.get(processType) ?? defaultFeed(processType, "unknown");
}

async function describe(folder: Storage, name: string, feed: FeedSettings): Promise<ManifestFile> {
  const file = await folder.stat(name);
  if (!file) throw new LadingError("usage", `There is no file ${name}.`);
  const data = { name, size: file.size, read: folder.read.bind(folder, file) };
  const { records, sha256 } = await countRecords(data, feed, feed.decrypt);
  return { name, size: file.size, recordCount: records, sha256 };
}

export default async function manifest(options: ManifestOptions, files: string[]): Promise<void> {
  const { processType } = options;
  const stamp = new Date().toISOString().replace(/\D/g, "").slice(0, 17);
  const out = options.out ?? join(dirname(files[0]!), `${processType.replace(/[^\w-]/g, "_")}_${stamp}.xml`);
  // A shell's * also gives what an earlier run has written.
  const dataFiles = files.filter((file) => !isToken(file) && !/\.xml$/i.test(file));
  if (dataFiles.length === 0) throw new LadingError("usage", "Name data files. Tokens and manifests are left out.");
  const names = new Set(dataFiles.map((file) => relative(dirname(out), resolve(file)).split(sep).join("/")));
  if (names.has(basename(out))) throw new LadingError("usage", `--out would overwrite the data file ${out}.`);
  for (const name of names) {
    if (name.startsWith("../"))
      throw new LadingError(
        "usage",
        `${name} lies outside the manifest's folder.`,
        "Name a folder above all files with --out.",
      );
  }

  const folder = await openStorage({ kind: "folder", path: resolve(dirname(out)) });
  const feed = await feedOf(options);
  const listed: ManifestFile[] = [];
  for (const name of names) listed.push(await describe(folder, pathWithin("", name), feed));
  const written: Manifest = { processType, totalRecordCount: sum(listed, (file) => file.recordCount), files: listed };

  // The manifest goes last, which suits every readiness rule.
  const xml = writeManifest(written);
  for (const { name } of listed) await folder.write(name + tokenSuffixes[0], [], { overwrite: true });
  await folder.write(basename(out), [Buffer.from(xml)], { overwrite: true });

  const rows = listed.map(({ name, size, recordCount }) => [name, size!, recordCount]);
  const text = [...table(["file", "bytes", "records"], rows), "", `Wrote the tokens and ${printable(out)}`].join("\n");
  console.log(options.json ? JSON.stringify({ manifest: out, ...written }, null, 2) : text);
}
