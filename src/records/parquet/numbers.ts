import { asBuffer } from "../format.js";
import type { TypedValue } from "../values/index.js";
import type { Stored } from "./pages.js";

export function decimalText(stored: Stored, scale: number): string {
  const unscaled = stored instanceof Uint8Array ? twosComplement(stored) : stored;
  const text = String(unscaled);
  if (scale <= 0) return text === "0" ? text : text + "0".repeat(-scale);
  const sign = text.startsWith("-") ? "-" : "";
  const digits = text.slice(sign.length).padStart(scale + 1, "0");
  return `${sign}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

export function doubleValue(value: number): TypedValue {
  if (!Number.isFinite(value)) return { kind: "standard", text: String(value) };
  return { kind: "json", text: Object.is(value, -0) ? "-0" : String(value) };
}

/** The fewest digits that name this float: 1.1 for the one that is 1.100000023841858 as a double. */
export function floatValue(value: number): TypedValue {
  if (value === 0 || !Number.isFinite(value)) return doubleValue(value);
  for (let digits = 6; ; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (Math.fround(shorter) === value) return doubleValue(shorter);
  }
}

function twosComplement(bytes: Uint8Array): number | bigint {
  if (bytes.length === 0) return 0;
  if (bytes.length <= 6) return asBuffer(bytes).readIntBE(0, bytes.length);
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x${asBuffer(bytes).toString("hex")}`));
}
