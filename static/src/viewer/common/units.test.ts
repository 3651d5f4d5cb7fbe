import assert from 'node:assert/strict';
import { test } from 'node:test';

import { formatDuration, formatMoment, formatPercent } from './units';

test('a duration has three digits, also where rounding changes its unit', () => {
  const texts = [0, 999, 1234, 999_600, 7.2e12, null].map(formatDuration);
  assert.deepEqual(texts, ['0 ns', '999 ns', '1.23 µs', '1.00 ms', '7,200 s', '–']);
});

test('a moment has the digits that tell it from the next tick', () => {
  assert.equal(formatMoment(5_123_456_000, 1000), '5.123\u202f456 s');
  assert.equal(formatMoment(5_200_000_000, 2e8), '5.2 s');
  assert.equal(formatMoment(0, 5e5, 3e6), '0.0 ms');
});

test('a small share does not read as none', () => {
  assert.deepEqual([0, 0.01, 12.34].map(formatPercent), ['0.0%', '<0.1%', '12.3%']);
});
