import assert from 'node:assert/strict';
import { test } from 'node:test';

import type { Layout } from '../../api';
import { buildTree, foldsToFit, heightOf, layOut, pathTo, rowsBetween } from './rows';

const GROUPS = [
  ['gpu', 'GPU 0', null],
  ['stream', 'Stream 7', 0],
  ['stream', 'Stream 8', 0],
  ['process', 'python', null],
  ['thread', 'loader', 3],
  ['thread', 'main', 3],
  ['thread', 'idle 1', 3],
  ['thread', 'idle 2', 3],
] as const;
const LANES = [
  ['gpu_busy', 0, 0],
  ['stream', 1, 0],
  ['stream', 2, 0],
  ['os_runtime', 4, 0],
  ['nvtx', 5, 0],
  ['nvtx', 5, 1],
  ['os_runtime', 6, 0],
  ['os_runtime', 7, 0],
] as const;
const TREE = buildTree({
  groups: GROUPS.map(([kind, label, parent], id) => ({ id, kind, label, parent, idle: id > 5 })),
  lanes: LANES.map(([kind, group, depth], id) => ({ id, kind, label: kind, group, depth })),
} as unknown as Layout);
const ROWS = layOut(TREE, new Set());
const labels = (rows: typeof ROWS) => rows.map(row => row.node.label);
const rowOf = (lane: number) => ROWS.find(row => row.node.lane?.id === lane)!;

test('rows lie edge to edge, with the idle threads folded into one', () => {
  assert.equal(
    labels(ROWS).join(),
    'GPU 0,Stream 7,Stream 8,python,loader,os_runtime,main,nvtx,,2 idle threads',
  );
  ROWS.slice(1).forEach((row, at) =>
    assert.equal(row.top_px, ROWS[at].top_px + ROWS[at].height_px),
  );
  assert.equal(heightOf(ROWS), 34 + 9 * 20);
});

test('toggling folds what was open and opens what was folded', () => {
  const rows = layOut(TREE, new Set(['group-0', 'idle-3']));
  assert.deepEqual(labels(rows.slice(0, 2)), ['GPU 0', 'python']);
  assert.deepEqual(labels(rows.slice(-2)), ['idle 1', 'idle 2']);
});

test('a point on the edge between two rows is in the lower', () => {
  assert.deepEqual(labels(rowsBetween(ROWS, 34, 34)), ['Stream 7']);
  assert.deepEqual(labels(rowsBetween(ROWS, 33, 54)), ['GPU 0', 'Stream 7', 'Stream 8']);
});

test('a path leads to a lane through all that may hide it', () => {
  const path = pathTo(TREE, 7).map(node => node.label);
  assert.deepEqual(path, ['python', '2 idle threads', 'idle 2', 'os_runtime']);
  assert.deepEqual(pathTo(TREE, 99), []);
});

test('no more is folded than it takes to show two rows at once', () => {
  const folds = (height_px: number) =>
    foldsToFit(ROWS, rowOf(0), rowOf(5), height_px)?.map(node => node.label);
  assert.deepEqual(folds(194), []);
  assert.deepEqual(folds(193), ['loader']);
  assert.deepEqual(folds(134), ['loader', 'GPU 0']);
  assert.equal(folds(133), undefined);
  assert.deepEqual(foldsToFit(ROWS, rowOf(0), rowOf(0), 34), []);
});
