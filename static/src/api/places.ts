/** Where reports are, in words that tell them apart. */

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
