import assert from 'node:assert/strict';
import { test } from 'node:test';

import { placeTags, ticksOf } from './ruler';
import { Scale } from './span';

const ticks = (start_ns: number, end_ns: number) => ticksOf(new Scale({ start_ns, end_ns }, 1000));
const tag = (x_px: number, width_px: number) => ({ x_px, width_px });

test('ticks are round moments within the view', () => {
  assert.deepEqual(ticks(-700, 1900), { step_ns: 500, times_ns: [-500, 0, 500, 1000, 1500] });
  assert.deepEqual(ticks(10, 13).times_ns, [10, 11, 12, 13]);
});

test('ticks are 100 to 250 pixels apart at every zoom', () => {
  for (let length_ns = 50; length_ns < 1e14; length_ns *= 1.37) {
    const apart_px = (ticks(0, length_ns).step_ns / length_ns) * 1000;
    assert.ok(apart_px >= 99.999 && apart_px <= 250, `${apart_px} px for ${length_ns} ns`);
  }
});

test('tags that have room stay where they are', () => {
  const wanted = [tag(500, 100), tag(20, 60)];
  assert.deepEqual(placeTags(wanted, 1000), wanted);
});

test('tags never cover each other or leave the ruler', () => {
  for (let one_px = -100; one_px < 500; one_px += 25) {
    for (let other_px = -100; other_px < 500; other_px += 25) {
      const tags = placeTags([tag(one_px, 200), tag(other_px, 60)], 400);
      assert.deepEqual([tags[0].width_px, tags[1].width_px], [200, 60]);
      const [left, right] = tags.sort((one, other) => one.x_px - other.x_px);
      assert.ok(left.x_px >= 0 && right.x_px + right.width_px <= 400);
      assert.ok(left.x_px + left.width_px < right.x_px);
    }
  }
});

test('on a short ruler the wider tag gives way', () => {
  assert.deepEqual(placeTags([tag(0, 300), tag(150, 60)], 200), [tag(0, 138), tag(140, 60)]);
});
