/** The arithmetic of the heat map: the rows of `rank_steps` as a grid of shades. */

import type { RankStep } from '../../api';

/** Times below this share of a typical column stay pale, so that an even job looks even. */
const FULL_SHARE_MIN = 0.1;

export interface Grid {
  ranks: number[];
  /** The first step of each column. */
  steps: number[];
  /** By rank, then by column. A rank with no data in a column has none. */
  cells: (RankStep | undefined)[][];
  /** The times that get the full colour. */
  full_wait_ns: number;
  full_late_ns: number;
}

export interface Shade {
  late: boolean;
  /** From 0 to 1. */
  strength: number;
}

function ascending(values: number[]): number[] {
  return values.sort((one, other) => one - other);
}

export function gridOf(rows: readonly RankStep[]): Grid {
  const ranks = ascending([...new Set(rows.map(row => row.rank))]);
  const steps = ascending([...new Set(rows.map(row => row.step))]);
  const lineOf = new Map(ranks.map(rank => [rank, Array<RankStep | undefined>(steps.length)]));
  const columnOf = new Map(steps.map((step, column) => [step, column]));
  const lengths = ascending(rows.map(row => row.end_ns - row.start_ns));
  const least_ns = Math.max(1, FULL_SHARE_MIN * (lengths[lengths.length >> 1] ?? 0));
  let [full_wait_ns, full_late_ns] = [least_ns, least_ns];
  for (const row of rows) {
    lineOf.get(row.rank)![columnOf.get(row.step)!] = row;
    full_wait_ns = Math.max(full_wait_ns, row.wait_ns);
    full_late_ns = Math.max(full_late_ns, row.late_ns);
  }
  return { ranks, steps, cells: [...lineOf.values()], full_wait_ns, full_late_ns };
}

/** A rank may both wait and be late within one column. The longer of the two shows. */
export function shadeOf(grid: Grid, { wait_ns, late_ns }: RankStep): Shade {
  const late = late_ns > wait_ns;
  return { late, strength: late ? late_ns / grid.full_late_ns : wait_ns / grid.full_wait_ns };
}

/** Which of `count` equal parts lies at `fraction` of the whole; the nearest, beyond its ends. */
export function partAt(fraction: number, count: number): number {
  return Math.max(0, Math.min(count - 1, Math.floor(fraction * count)));
}

/** "Step 4", "Collectives 10–19". */
export function nameColumn({ unit, step, count }: RankStep): string {
  const noun = unit === 'step' ? 'Step' : 'Collective';
  return count > 1 ? `${noun}s ${step}–${step + count - 1}` : `${noun} ${step}`;
}
