const BYTE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];

/** "1.5 MB" */
export function formatBytes(bytes: number): string {
  let unit = 0;
  while (bytes >= 999.5 && unit < BYTE_UNITS.length - 1) {
    bytes /= 1000;
    unit += 1;
  }
  return `${Number(bytes.toPrecision(3))} ${BYTE_UNITS[unit]}`;
}

/** Words as they would be typed in a shell. */
export function formatWords(words: string[]): string {
  const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;
  return words.map(word => (/^[\w@%+=:,./-]+$/.test(word) ? word : quote(word))).join(' ');
}
