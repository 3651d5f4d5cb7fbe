import assert from 'node:assert/strict';
import { test } from 'node:test';

import { contains, lengthOf, shifted, zoomed } from './span';
import { scaleRatio, serves, windowFor } from './windows';

const VIEW = { start_ns: 1_234_567.8, end_ns: 9_876_543.2 };

test('a window holds its view, in whole steps that a pan does not move', () => {
  for (const by_ns of [0, 333.3, -5e6]) {
    const window = windowFor(shifted(VIEW, by_ns), 1000);
    assert.ok(contains(window, shifted(VIEW, by_ns)));
    assert.equal(lengthOf(window) / window.width, 8642);
    assert.equal(Math.abs(window.start_ns % 8642), 0);
  }
});

test('no step is shorter than a nanosecond', () => {
  const window = windowFor({ start_ns: 100, end_ns: 150 }, 2000);
  assert.deepEqual(window, { start_ns: 90, end_ns: 160, width: 70 });
});

test('scales compare alike in both directions', () => {
  const fine = { start_ns: 0, end_ns: 100, width: 100 };
  const coarse = { start_ns: 50, end_ns: 450, width: 100 };
  assert.deepEqual([scaleRatio(fine, coarse), scaleRatio(coarse, fine)], [4, 4]);
});

test('a window serves a short pan or a slight zoom, and nothing further', () => {
  const window = windowFor(VIEW, 1000);
  const panned = (share: number) => shifted(VIEW, share * lengthOf(VIEW));
  const views = [VIEW, panned(0.1), zoomed(VIEW, 0.9, 0.5), panned(-0.2), zoomed(VIEW, 0.5, 0.5)];
  assert.deepEqual(
    views.map(view => serves(window, view, 1000)),
    [true, true, true, false, false],
  );
});
