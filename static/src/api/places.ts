/** Where reports are, in words that tell them apart. */

/** Leaving out fewer characters than this saves too little. */
const SHARED_MIN = 10;

interface Placed {
  path: string | null;
  file: string;
}

/** Its Jupyter path, or its absolute one if Jupyter does not serve it. */
export function placeOf({ path, file }: Placed): string {
  return path ?? file;
}

/** "runs/a" for "runs/a/report1", and "" for a file in Jupyter's root. */
export function folderOf(place: string): string {
  return place.slice(0, Math.max(0, place.lastIndexOf('/')));
}

/** Each file's name, behind as many of its folders as tell it from the others: "runA/report1". */
export function tellApart(reports: readonly Placed[], others: readonly Placed[] = []): string[] {
  const places = [...reports, ...others].map(placeOf);
  const tail = (place: string, parts: number) => place.split('/').slice(-parts).join('/');
  return reports.map(placeOf).map(place => {
    let parts = 1;
    while (places.some(other => other !== place && tail(other, parts) === tail(place, parts)))
      parts++;
    return tail(place, parts);
  });
}

/** Two names in little room, without what they share: "report_20260101_0900 → …0930". */
export function describePair(before: string, after: string): string {
  const stems = [before, after].map(name => name.replace(/\.[^./]+$/, ''));
  const [one, other] = stems[0] === stems[1] && before !== after ? [before, after] : stems;
  const starts = [...other.matchAll(/[-_/. ](?=.)/g)].map(({ index }) => other.slice(0, index + 1));
  const shared = starts.filter(start => one.startsWith(start)).at(-1) ?? '';
  return `${one} → ${shared.length < SHARED_MIN ? other : `…${other.slice(shared.length)}`}`;
}
