import assert from 'node:assert/strict';
import { test } from 'node:test';

import { NOTHING, Sought, soughtAmong } from './sought';

const NAMES = ['gemm', 'gemm<half>', 'Batch 12', 'Batch 3, op_id = 7', 'Batch 3 of 4', 'Étape (1)'];
const bright = (sought: Sought) => [...soughtAmong(NAMES, sought)];

test('typed text matches as a phrase, or else by its words, in any case', () => {
  assert.deepEqual(bright(NOTHING), NAMES);
  assert.deepEqual(bright({ text: 'GEMM' }), ['gemm', 'gemm<half>']);
  assert.deepEqual(bright({ text: 'batch 1' }), ['Batch 12']);
  assert.deepEqual(bright({ text: 'half gemm' }), ['gemm<half>']);
  assert.deepEqual(bright({ text: 'e\u0301tape' }), ['Étape (1)']);
});

test("a table's row matches its own name or family alone", () => {
  assert.deepEqual(bright({ text: 'gemm', name: 'void gemm(float*)' }), ['gemm']);
  const family = (name: string) => bright({ text: name, name, folded: true });
  assert.deepEqual(family('Batch N'), ['Batch 12', 'Batch 3, op_id = 7']);
  assert.deepEqual(family('Étape (N)'), ['Étape (1)']);
});
