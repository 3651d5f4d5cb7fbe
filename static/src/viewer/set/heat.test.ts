import assert from 'node:assert/strict';
import { test } from 'node:test';

import type { RankStep } from '../../api';
import { gridOf, nameColumn, partAt, shadeOf } from './heat';

function cell(rank: number, step: number, wait_ns = 0, late_ns = 0): RankStep {
  const span = { start_ns: step * 1000, end_ns: (step + 1) * 1000 };
  return { rank, step, count: 1, unit: 'step', ...span, wait_ns, late_ns };
}

void test('ranks and steps are in order, and what has no data is a gap', () => {
  const grid = gridOf([cell(10, 11), cell(2, 9), cell(10, 9)]);
  assert.deepEqual(grid.ranks, [2, 10]);
  assert.deepEqual(grid.steps, [9, 11]);
  assert.equal(grid.cells[0][1], undefined);
  assert.deepEqual(grid.cells[1][1], cell(10, 11));
});

void test('the longest wait and the longest delay get the full colour', () => {
  const rows = [cell(0, 0, 400), cell(1, 0, 200), cell(2, 0, 10, 800)];
  assert.deepEqual(
    rows.map(row => shadeOf(gridOf(rows), row)),
    [
      { late: false, strength: 1 },
      { late: false, strength: 0.5 },
      { late: true, strength: 1 },
    ],
  );
});

void test('an even job stays pale', () => {
  const rows = [cell(0, 0, 5), cell(1, 0, 0, 5)];
  assert.equal(shadeOf(gridOf(rows), rows[1]).strength, 0.05);
});

void test('a pointer at or past an edge is in the nearest cell', () => {
  assert.deepEqual(
    [-0.1, 0, 0.49, 0.5, 1].map(fraction => partAt(fraction, 4)),
    [0, 0, 1, 2, 3],
  );
});

void test('a column is named by what it covers', () => {
  assert.equal(nameColumn(cell(0, 4)), 'Step 4');
  assert.equal(nameColumn({ ...cell(0, 10), unit: 'collective', count: 5 }), 'Collectives 10–14');
});
