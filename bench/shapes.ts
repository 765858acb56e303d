export type Value = string | number | boolean | null;

/** A table and its made-up records. The same number and revision always give the same record. */
export interface Shape {
  columns: [name: string, type: string][];
  record(number: number, revision: number): Value[];
}

/** A permutation of the 32-bit numbers, so that keys are unique and in no order. */
function scramble(number: number): number {
  let mixed = Math.imul(number ^ (number >>> 16), 0x45d9f3b);
  mixed = Math.imul(mixed ^ (mixed >>> 16), 0x45d9f3b);
  return (mixed ^ (mixed >>> 16)) >>> 0;
}

const pick = <Item>(items: Item[], random: number): Item => items[random % items.length]!;
const days = Array.from({ length: 25_000 }, (_, day) => new Date(Date.UTC(1958, 0, day)).toISOString().slice(0, 10));
const clock = (random: number): string =>
  [24, 60, 59].map((limit) => String(random % limit).padStart(2, "0")).join(":");
const money = (random: number): string => ((random % 10_000_000) / 100).toFixed(2);
const given = ["Ada", "Bruno", "Chloé", "Dmitri", "Esi", "Farah", "Gunnar", "Hana", "Ivo", "Jun", "Kofi"];
const family = ["Almeida", "Becker", "Castillo", "Dubois", "Eriksen", "Fontaine", "Müller", "O'Neill", "Petrov"];
const towns = ["Leeds", "Lyon", "Porto", "Graz", "Utrecht", "Bergen", "Turin"];

const mixed: Shape = {
  columns: [
    ["id", "text"],
    ["first_name", "text"],
    ["last_name", "varchar(40)"],
    ["email", "text"],
    ["address", "text"],
    ["town", "text"],
    ["country", "char(2)"],
    ["born_on", "date"],
    ["balance", "numeric(12,2)"],
    ["visits", "integer"],
    ["active", "boolean"],
    ["updated_at", "timestamptz"],
    ["note", "text"],
  ],
  record(number, revision) {
    const [a, b] = [scramble(number), scramble(number * 7 + revision + 1)];
    return [
      `C${String(a).padStart(10, "0")}`,
      pick(given, a),
      pick(family, a >>> 4),
      `user${a}@example.com`,
      a % 50 === 0 ? `Flat ${a % 90},\n${a % 300} Mill Lane` : `${a % 300} Station Road`,
      pick(towns, a >>> 8),
      pick(["GB", "FR", "PT", "AT"], a >>> 12),
      pick(days, a),
      money(b),
      (a % 1000) + revision,
      a % 3 > 0,
      `2026-03-${10 + revision}T${clock(b)}Z`,
      a % 4 === 0 ? null : `segment ${a % 97} lead`,
    ];
  },
};

const narrow: Shape = {
  columns: [
    ["id", "bigint"],
    ["quantity", "integer"],
    ["price", "numeric(10,2)"],
  ],
  record: (number, revision) => [scramble(number), (number % 1000) + revision, money(scramble(number + 1))],
};

const wideTypes = ["text", "integer", "numeric(12,2)", "date", "boolean"];

const wide: Shape = {
  columns: [
    ["id", "bigint"],
    ...Array.from({ length: 99 }, (_, at): [string, string] => [`f${at}`, pick(wideTypes, at)]),
  ],
  record: (number, revision) => [
    scramble(number),
    ...Array.from({ length: 99 }, (_, at) => {
      const random = scramble(number * 101 + at + revision);
      return [
        () => pick(towns, random),
        () => random % 100_000,
        () => money(random),
        () => pick(days, random),
        () => random % 2 === 0,
      ][at % 5]!();
    }),
  ],
};

export const shapes = { mixed, narrow, wide };
