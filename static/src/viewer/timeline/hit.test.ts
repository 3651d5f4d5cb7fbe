import assert from 'node:assert/strict';
import { test } from 'node:test';

import { hitTest } from './hit';
import type { TimelineModel } from './model';
import { Scale } from './span';
import type { Tiles } from './tiles';

const reply = { start_ns: 0, end_ns: 1000, width: 4, names: ['a', 'b'], kinds: ['kernel', 'copy'] };
const LANES = [
  { kind: 'gpu_busy', levels: [0, 25, 50, 100] },
  { start_ns: [100, 240], duration_ns: [100, 5], name: [0, 1], count: [1, 3] },
];
const rows = LANES.map((_, id) => ({ node: { lane: { id } }, top_px: 20 * id, height_px: 20 }));
const tiles = { latest: new Map(LANES.map((lane, id) => [id, { reply, lane }])) };

/** At 10 ns a pixel. */
function hit(x_px: number, y_px: number, scroll_px = 0) {
  const model = { state: { rows, scroll_px }, scale: new Scale(reply, 100) };
  return hitTest(model as unknown as TimelineModel, tiles as unknown as Tiles, x_px, y_px);
}

test('the pointer finds the nearest item within three pixels', () => {
  const titles = [6, 8, 15, 21, 23, 27, 28].map(x_px => hit(x_px, 30)?.title);
  assert.deepEqual(titles, [undefined, 'a', 'a', 'a', 'b', 'b', undefined]);
  assert.deepEqual(hit(15, 30)?.span, { start_ns: 100, end_ns: 200 });
  assert.equal(hit(24, 30)?.text, 'and 2 other events within 5 ns');
});

test('a graph gives the level of the step under the pointer', () => {
  assert.deepEqual([hit(49, 5)?.text, hit(50, 5)?.text], ['25% busy here', '50% busy here']);
});

test('rows scroll under the pointer, but not under the ruler', () => {
  assert.equal(hit(15, 5, 20)?.title, 'a');
  assert.equal(hit(15, -5, 40), null);
});
