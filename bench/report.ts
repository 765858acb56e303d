interface Row {
  name: string;
  against: string;
  unit: string;
  runs: { own: number; other: number }[];
}

const rows = new Map<string, Row>();

const figure = (value: number): string => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!;

export const reportHeader = "| Case | Lading | Against | | Ratio | Its range |\n|---|--:|---|--:|--:|--:|";

/** One run's result: Lading's figure, and the one that it is held against. */
export function report(name: string, own: number, against: string, other: number, unit = "s"): void {
  const row = rows.get(name + against) ?? { name, against, unit, runs: [] };
  rows.set(name + against, row);
  row.runs.push({ own, other });
}

/** Prints the medians of what was reported since the last call, and the first divided by the second. */
export function printRows(): void {
  for (const { name, against, unit, runs } of rows.values()) {
    const [own, other] = [median(runs.map((run) => run.own)), median(runs.map((run) => run.other))];
    const ratios = runs.map((run) => run.own / run.other);
    const range = runs.length > 1 ? `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}` : "";
    const cells = [
      name,
      `${figure(own)} ${unit}`,
      against,
      `${figure(other)} ${unit}`,
      (own / other).toFixed(2),
      range,
    ];
    console.log(`| ${cells.join(" | ")} |`);
  }
  rows.clear();
}
