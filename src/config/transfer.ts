import { EOL } from "node:os";
import { recordSeparators, type RecordSeparator } from "../domain/feed.js";
import { folderOfItsOwn, pathInSource, transferTarget } from "./path-values.js";
import { section } from "./shapes.js";
import { encoding, flag, oneOf, text } from "./values.js";

const systemSeparator: RecordSeparator = EOL === "\n" ? "LF" : "CR-LF";

const recordSeparator = oneOf(["System-Default", ...recordSeparators]).transform((separator) =>
  separator === "System-Default" ? systemSeparator : separator,
);

export const transferDefinition = section({
  source: text.describe("The source in which the pieces land."),
  directory: pathInSource.prefault("./pieces").describe("Where the pieces land, relative to the source."),
  target: transferTarget.prefault("./${sourceName}").describe("Where the joined file goes, relative to the source."),
  builderDirectory: folderOfItsOwn
    .prefault("./.lading/builder")
    .describe("Where the file is built, relative to the source."),
  encoding: encoding.prefault("UTF-8").describe("The encoding in which the joined file is written."),
  commonHeader: flag.prefault(false).describe("Whether each piece starts with the same header, to be kept once."),
  recordSeparator: recordSeparator.prefault("System-Default").describe("What ends the common header."),
});
