import { distance as editDistance } from "fastest-levenshtein";

/** Drops what people vary without meaning to: letter case, spaces, hyphens and underscores. */
export function plainSpelling(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, "");
}

/** Suggests the known word nearest to a wrong one, or lists them all when none is near. */
export function hintFor(word: string, known: readonly string[]): string {
  const [nearest] = known
    .map((candidate) => ({ candidate, distance: editDistance(plainSpelling(word), plainSpelling(candidate)) }))
    .sort((a, b) => a.distance - b.distance);
  if (!nearest) return "None is defined.";
  const isNear = nearest.distance <= Math.max(2, nearest.candidate.length / 3);
  return isNear ? `Did you mean ${nearest.candidate}?` : `The choices are ${known.join(", ")}.`;
}
