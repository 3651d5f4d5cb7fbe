/** Filtering by what a user typed, by the rule of the daemon's search for events. */

function fold(text: string): string {
  return text.toLowerCase().normalize();
}

/** The items whose text holds `typed` in any case or, if none does, each of its words. */
export function keepMatching<T>(
  items: readonly T[],
  typed: string,
  textOf: (item: T) => string,
): T[] {
  const phrase = fold(typed.trim());
  if (!phrase) return [...items];
  const texts = items.map(item => fold(textOf(item)));
  const holding = (parts: string[]) =>
    items.filter((_, index) => parts.every(part => texts[index].includes(part)));
  const whole = holding([phrase]);
  return whole.length > 0 ? whole : holding(phrase.split(/\s+/));
}
