// Exact arithmetic on amounts written as text.

/** The digits after the point. */
export function scaleOf(amount: string): number {
  const point = amount.indexOf('.');
  return point < 0 ? 0 : amount.length - point - 1;
}

/** A double holds every whole number of this many digits. */
const EXACT_DIGITS = 15;
const ZERO = '0'.charCodeAt(0);

/** An amount as a count of its last digit's units: `-3.50` is -350. */
export const unitsOf = (amount: string): bigint => BigInt(quickUnitsOf(amount));

/** The same, but a number where that is exact. */
export function quickUnitsOf(amount: string): number | bigint {
  if (amount.length > EXACT_DIGITS) return BigInt(amount.replace('.', ''));
  // Several times as quick as having `BigInt` read the text.
  let units = 0;
  for (let at = 0; at < amount.length; at++) {
    const digit = amount.charCodeAt(at) - ZERO;
    if (digit >= 0) units = units * 10 + digit;
  }
  return amount.startsWith('-') ? -units : units;
}

export function formatUnits(units: bigint, scale: number): string {
  if (scale === 0) return String(units);
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0');
  return `${units < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}
