/** Where each node of a call tree is drawn. */

import type { CallTree, TreeNode } from '../../api';

export interface Box {
  /** Null for the box of all stacks, at the top. */
  node: TreeNode | null;
  /** The same for a node whatever the range, the zoom and the search. */
  key: string;
  parent: Box | null;
  children: Box[];
  depth: number;
  total_ns: number;
  /** As fractions of the width. */
  left: number;
  width: number;
}

/** The boxes of each level, from the left. Those down to `zoomed` levels fill the width. */
export function layOut(tree: CallTree, zoomed: number): Box[][] {
  const { nodes, total_ns } = tree;
  const top = { node: null, key: '', parent: null, depth: 0, total_ns, left: 0, width: 1 };
  const levels: Box[][] = [[{ ...top, children: [] }]];
  const boxes: Box[] = [];
  for (const node of nodes) {
    const parent = node.parent === null ? levels[0][0] : boxes[node.parent];
    const before = parent.children.at(-1);
    const depth = parent.depth + 1;
    const box = {
      node,
      key: `${parent.key}\n${node.file}\t${node.function}`,
      parent,
      children: [],
      depth,
      total_ns: node.total_ns,
      left: before ? before.left + before.width : parent.left,
      width: depth <= zoomed ? 1 : (parent.width * node.total_ns) / parent.total_ns,
    };
    boxes.push(box);
    parent.children.push(box);
    (levels[depth] ??= []).push(box);
  }
  return levels;
}

/** The frames from the top down to `box`, as the daemon's `focus` takes them. */
export function framesTo(box: Box): number[] {
  const frames = [];
  for (let at: Box | null = box; at?.node; at = at.parent) frames.unshift(at.node.frame);
  return frames;
}

/** Along the widest boxes, the user's innermost function; or else the top. */
export function firstChoice(top: Box, bottom_up: boolean): Box {
  const own = [];
  for (let at: Box | undefined = top; at; at = at.children.at(0)) {
    if (at.node?.kind === 'user' && 2 * at.width >= top.children[0].width) own.push(at);
  }
  return own.at(bottom_up ? 0 : -1) ?? top;
}

/** The box that an arrow key leads to, if there is one. */
export function neighbour(levels: Box[][], box: Box, key: string): Box | undefined {
  const level = levels[box.depth];
  return {
    ArrowUp: box.parent ?? undefined,
    ArrowDown: box.children[0],
    ArrowLeft: level[level.indexOf(box) - 1],
    ArrowRight: level[level.indexOf(box) + 1],
  }[key];
}
