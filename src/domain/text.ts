/** Shows control and direction characters as escapes, so that a name cannot steer a terminal or fake a line. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** How a sentence says that a delivery or a transfer is in a state. */
export function inState(id: string, state: string): string {
  return `${id} ${state === "failed" ? "has" : "is"} ${state}`;
}

export function shortened(text: string, length: number): string {
  const characters = [...text];
  return characters.length <= length ? text : `…${characters.slice(1 - length).join("")}`;
}

/** Text that the Web UI's Markdown shows as it is. An underscore inside a word is harmless, and common in names. */
export function markdownText(text: string): string {
  return printable(text).replace(/[\\`*[\]<>|~&#!@]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|:(?=\/\/)|(?<=www)\./gi, "\\$&");
}

/** Temporal takes 200 bytes for a summary, and the end of a file's name tells the most. */
export function nameInSummary(name: string): string {
  const isAscii = /^[\x20-\x7e]*$/.test(name);
  return markdownText(shortened(printable(name), isAscii ? 70 : 35));
}
