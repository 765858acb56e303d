import type { Rig } from "./rig.js";
import type { Shape } from "./shapes.js";

export interface Trial {
  rig: Rig;
  shape: Shape;
  records: number;
}

export type Case = (trial: Trial) => Promise<void>;

const figure = (value: number): string => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

/** One row of the result: Lading's figure, the one it is held against, and the first divided by the second. */
export function report(name: string, own: number, against: string, other: number, unit = "s"): void {
  const cells = [name, `${figure(own)} ${unit}`, against, `${figure(other)} ${unit}`, (own / other).toFixed(2)];
  console.log(`| ${cells.join(" | ")} |`);
}

export const reportHeader = "| Case | Lading | Against | | Ratio |\n|---|--:|---|--:|--:|";
