import { startFiles, startManifest } from "../../client/start.js";
import { LadingError } from "../../domain/errors.js";
import { withServices } from "../session.js";
import { watchAndPrint, type WatchOptions } from "../watch.js";

export interface RunOptions extends WatchOptions {
  feed?: string;
  source?: string;
  start?: Date;
  checkOnly?: boolean;
}

export default function run(options: RunOptions, files: string[]): Promise<number> {
  const { feed, source, checkOnly, start: startDate } = options;
  if (feed === undefined && (files.length > 1 || /\.(csv|tsv|json|jsonl|parquet|gz|zip)$/i.test(files[0]!))) {
    throw new LadingError("usage", "Without --feed, this takes one manifest.", "For data files, add --feed NAME.");
  }
  return withServices(options, async (services) => {
    const { id, isNew } = await (feed === undefined
      ? startManifest(services, files[0]!, { source, checkOnly, startDate })
      : startFiles(services, files, feed, { source, checkOnly, startDate }));
    if (!isNew)
      services.log.info({ delivery: id }, `This arrival is already known as ${id}, so nothing new is started.`);
    return watchAndPrint(services, id, options);
  });
}
