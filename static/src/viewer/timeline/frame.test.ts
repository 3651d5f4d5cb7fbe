import assert from 'node:assert/strict';
import { test } from 'node:test';

import { fillBox, Frame } from './frame';

/** The device pixels [left, right] that a box fills. */
function filled(ratio: number, x_px: number, width_px: number): number[] {
  let edges: number[] = [];
  const fillRect = (x: number, _: number, width: number) => (edges = [x, x + width]);
  fillBox({ ratio, context: { fillRect } } as unknown as Frame, x_px, 0, width_px, 10);
  return edges.map(edge => Number((edge * ratio).toFixed(6)));
}

test('boxes fill whole device pixels, and neighbours leave no gap', () => {
  for (const ratio of [1, 1.25, 1.5, 2]) {
    const [one, next] = [filled(ratio, 3.3, 7), filled(ratio, 10.3, 5)];
    assert.ok([...one, ...next].every(Number.isInteger));
    assert.equal(one[1], next[0]);
  }
});

test('a line is equally thick wherever it lies', () => {
  for (const [ratio, thick] of [
    [0.8, 1],
    [1.25, 1],
    [2, 2],
  ]) {
    for (let x_px = 0; x_px < 8; x_px++) {
      const [left, right] = filled(ratio, x_px, 1);
      assert.equal(right - left, thick);
    }
  }
});
