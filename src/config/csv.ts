import { recordSeparators } from "../domain/feed.js";
import { scalar, section } from "./shapes.js";
import { anyText, checkedText, names, oneOf } from "./values.js";

const delimiterNames = new Map([
  ["\\t", "\t"],
  ["tab", "\t"],
  ["comma", ","],
  ["semicolon", ";"],
  ["pipe", "|"],
  ["space", " "],
]);

const delimiter = scalar({
  expected: 'a delimiter such as ";" or tab, with no quote or line break in it',
  read: (text) => delimiterNames.get(text.toLowerCase()) ?? (/^[^"\r\n]+$/.test(text) ? text : undefined),
});

const trailer = checkedText(
  "a regular expression, such as 'TRAILER,(?<count>\\d+)'",
  (pattern) => pattern !== "" && new RegExp(pattern),
);

export const csvDefinition = section({
  delimiter: delimiter.optional().describe("What separates fields. Unset, the header shows it: , ; tab or |."),
  recordSeparator: oneOf(recordSeparators).optional().describe("What ends a record. Unset, line ends may be mixed."),
  nullText: anyText.optional().describe("A text that stands for NULL, as an empty field does."),
  fields: names.optional().describe("The names of the fields, for files with no header."),
  trailer: trailer
    .optional()
    .describe("A regular expression for the closing line. Its count group, if any, must equal the records read."),
});
