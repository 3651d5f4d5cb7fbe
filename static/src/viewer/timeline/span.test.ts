import assert from 'node:assert/strict';
import { test } from 'node:test';

import { between, clipped, confined, lengthOf, overlaps, padded, Scale, zoomed } from './span';

const span = (start_ns: number, end_ns: number) => ({ start_ns, end_ns });

test('a range covers whole nanoseconds, whichever way it was dragged', () => {
  assert.deepEqual(between(20.2, 10.7), span(10, 21));
  assert.deepEqual(between(-1.5, -0.5), span(-2, -0));
  assert.deepEqual(between(5, 5), span(5, 6));
});

test('spans that only touch do not overlap', () => {
  assert.equal(overlaps(span(0, 10), span(10, 20)), false);
  assert.equal(overlaps(span(0, 11), span(10, 20)), true);
});

test('padding and clipping move each end', () => {
  assert.deepEqual(padded(span(100, 200), 0.25), span(75, 225));
  assert.deepEqual(clipped(span(0, 50), span(20, 90)), span(20, 50));
  assert.equal(lengthOf(clipped(span(0, 10), span(20, 90))), 0);
});

test('a view is pushed back into the report, and keeps its length if it can', () => {
  const bounds = span(0, 1000);
  assert.deepEqual(confined(span(-100, 100), bounds), span(0, 200));
  assert.deepEqual(confined(span(950, 1150), bounds), span(800, 1000));
  assert.deepEqual(confined(span(-500, 5000), bounds), bounds);
});

test('the view of an instant is widened about it', () => {
  assert.deepEqual(confined(span(500, 500), span(0, 1000)), span(475, 525));
  assert.deepEqual(confined(span(5, 5), span(0, 10)), span(0, 10));
});

test('zooming keeps the moment under the pointer, even at the closest look', () => {
  const view = span(1000, 3000);
  for (const factor of [1e-9, 0.5, 4]) {
    for (const anchor of [0, 0.25, 1]) {
      const moment_ns = new Scale(view, 800).time(800 * anchor);
      const x_px = new Scale(zoomed(view, factor, anchor), 800).x(moment_ns);
      assert.ok(Math.abs(x_px - 800 * anchor) < 1e-6, `${factor} at ${anchor}`);
    }
  }
  assert.equal(lengthOf(zoomed(view, 1e-9, 0.5)), 50);
});

test('a nanosecond is still exact a day into a report', () => {
  const day_ns = 86_400e9;
  const scale = new Scale(span(day_ns, day_ns + 100), 1000);
  assert.equal(scale.x(day_ns + 1), 10);
  assert.equal(scale.time(990), day_ns + 99);
});
