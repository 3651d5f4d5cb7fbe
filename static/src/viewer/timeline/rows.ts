/** Arranges a report's groups and lanes as the rows of a tree that folds. */

import type { Lane, Layout } from '../../api';

export const RULER_PX = 26;
const LANE_PX = 20;
const GRAPH_PX: Partial<Record<Lane['kind'], number>> = { gpu_busy: 34, counter: 26, rank: 24 };

const SHELVES: Partial<Record<string, string>> = {
  process: 'idle processes',
  counter: 'more counters',
  counters: 'idle GPUs and processes',
};

/** A group, or one of its lanes. */
export interface Node {
  key: string;
  label: string;
  /** What is drawn in its row. A group's own row holds its graph, or its only lane. */
  lane?: Lane;
  children: Node[];
  isGroup: boolean;
  startsFolded: boolean;
}

export interface Row {
  node: Node;
  level: number;
  open: boolean;
  top_px: number;
  height_px: number;
}

function isGraph(lane: Lane): boolean {
  return lane.kind.endsWith('_busy') || lane.kind === 'counter' || lane.kind === 'rank';
}

function byKey<T, K>(items: T[], keyOf: (item: T) => K): Map<K, T[]> {
  const map = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!map.get(key)?.push(item)) map.set(key, [item]);
  }
  return map;
}

/** One node for each kind of lane; its nested events fold under it. */
function laneNodes(lanes: Lane[]): Node[] {
  const nodes: Node[] = [];
  for (const lane of lanes) {
    const outer = lane.depth > 0 ? nodes.at(-1) : undefined;
    const label = lane.depth > 0 ? '' : lane.label;
    const node = {
      key: `lane-${lane.id}`,
      label,
      lane,
      children: [],
      isGroup: false,
      startsFolded: false,
    };
    (outer?.label ? outer.children : nodes).push(node);
  }
  return nodes;
}

/** Programs have dozens of threads that only wait: they share one folded row. */
function gatherIdle(key: string, nodes: Node[], kind?: string): Node[] {
  const idle = nodes.filter(node => node.startsFolded);
  if (idle.length < 2 || idle.length === nodes.length) return nodes;
  const what = SHELVES[kind ?? ''] ?? `idle ${kind}s`;
  const label = `${idle.length} ${what}`;
  const shelf = { key: `idle-${key}`, label, children: idle, isGroup: true, startsFolded: true };
  return [...nodes.filter(node => !node.startsFolded), shelf];
}

export function buildTree({ groups, lanes }: Layout): Node[] {
  const lanesOf = byKey(lanes, lane => lane.group);
  const groupsOf = byKey(groups, group => group.parent);
  const nodesUnder = (parent: number | null): Node[] => {
    const members = groupsOf.get(parent) ?? [];
    const nodes = members.map(group => {
      const own = lanesOf.get(group.id) ?? [];
      const inner = nodesUnder(group.id);
      const plain = ['cells', 'stream', 'page_faults'].includes(group.kind);
      const lane = own.find(isGraph) ?? (plain ? own[0] : undefined);
      const children = [...laneNodes(own.filter(other => other !== lane)), ...inner];
      return {
        key: `group-${group.id}`,
        label: group.label,
        lane,
        children,
        isGroup: true,
        startsFolded: group.idle || group.kind === 'rank',
      };
    });
    return gatherIdle(`${parent}`, nodes, members.find(group => group.idle)?.kind);
  };
  return nodesUnder(null);
}

/** The rows that show, from top to bottom. `toggled` holds the keys that the user folded or opened. */
export function layOut(tree: Node[], toggled: ReadonlySet<string>): Row[] {
  const rows: Row[] = [];
  let top_px = 0;
  const visit = (node: Node, level: number): void => {
    const open = node.startsFolded === toggled.has(node.key);
    const height_px = (node.lane && GRAPH_PX[node.lane.kind]) ?? LANE_PX;
    rows.push({ node, level, open, top_px, height_px });
    top_px += height_px;
    if (open) node.children.forEach(child => visit(child, level + 1));
  };
  tree.forEach(node => visit(node, 0));
  return rows;
}

/** The nodes from a root down to the one that shows `lane`; empty if none does. */
export function pathTo(tree: Node[], lane: number): Node[] {
  for (const node of tree) {
    if (node.lane?.id === lane) return [node];
    const below = pathTo(node.children, lane);
    if (below.length) return [node, ...below];
  }
  return [];
}

/**
 * The nodes to fold, the lowest first, so that the rows from `first` down to `last` fit in
 * `height_px`. Null if folding cannot make them fit.
 */
export function foldsToFit(rows: Row[], first: Row, last: Row, height_px: number): Node[] | null {
  const spanned = rows.slice(rows.indexOf(first), rows.indexOf(last) + 1);
  const foldable: { node: Node; saved_px: number }[] = [];
  for (let at = 0, end = 1; end < spanned.length; at = end++) {
    const { node, level, top_px, height_px: own_px } = spanned[at];
    while (end < spanned.length && spanned[end].level > level) end++;
    // A node that holds `last` stays open, but those under it may fold.
    if (end === spanned.length) end = at + 1;
    else if (end > at + 1) foldable.push({ node, saved_px: spanned[end].top_px - top_px - own_px });
  }
  const folds: Node[] = [];
  let excess_px = last.top_px + last.height_px - first.top_px - height_px;
  for (const { node, saved_px } of foldable.reverse()) {
    if (excess_px > 0) folds.push(node);
    excess_px -= saved_px;
  }
  return excess_px > 0 ? null : folds;
}

export function heightOf(rows: Row[]): number {
  const last = rows.at(-1);
  return last ? last.top_px + last.height_px : 0;
}

export function rowsBetween(rows: Row[], top_px: number, bottom_px: number): Row[] {
  return rows.filter(row => row.top_px <= bottom_px && row.top_px + row.height_px > top_px);
}
