import assert from 'node:assert/strict';
import { test } from 'node:test';

import { describePair, tellApart } from './places';

const at = (...paths: string[]) => paths.map(path => ({ path, file: `/root/${path}` }));

test('a name gets only the folders that tell it apart', () => {
  assert.deepEqual(tellApart(at('x/a/r', 'x/b/r', 'x/a/s')), ['a/r', 'b/r', 's']);
  assert.deepEqual(tellApart(at('a/out/r', 'b/out/r', 'r')), ['a/out/r', 'b/out/r', 'r']);
  assert.deepEqual(tellApart(at('a/r', 'a/r')), ['r', 'r']);
  assert.deepEqual(tellApart(at('a/r'), at('b/r')), ['a/r']);
});

test('a file outside the root is told from one of the same path inside it', () => {
  assert.deepEqual(tellApart([...at('a/r'), { path: null, file: '/a/r' }]), ['a/r', '/a/r']);
});

test('a pair keeps what differs', () => {
  assert.equal(describePair('a/r.sqlite', 'b/r.sqlite'), 'a/r → b/r');
  assert.equal(describePair('r.sqlite', 'r.nsys-rep'), 'r.sqlite → r.nsys-rep');
  assert.equal(
    describePair('report_0101_0900.ncu-rep', 'report_0101_0930.ncu-rep'),
    'report_0101_0900 → …0930',
  );
});
