/** What the viewer uses of schema/api/nsys.yaml. */

import type { Span } from '../timeline/span';

export interface Finding extends Span {
  id: string;
  title: string;
  message: string;
  fix: string;
  code: string | null;
  cost_ns: number;
  lane: number | null;
}

export interface CellSource {
  file: string;
  source: string;
}

export interface NsysSummary extends Span {
  duration_ns: number;
  focus: Span;
  event_count: number;
  gpus: { device: number; name: string | null; busy_ns: number; span_ns: number }[];
  cells: { total_ns: number }[];
  sources: CellSource[];
  findings: Finding[];
  tables: string[];
  dropped: { message: string }[];
  diagnostics: { message: string }[];
}

export type Row = Record<string, string | number | null | undefined>;

export interface HotLine {
  file: string;
  line: number;
  function: string;
  source: string | null;
  share: number;
  total_ns: number;
}

export interface Group {
  id: number;
  parent: number | null;
  kind: string;
  label: string;
  idle: boolean;
}

export interface Lane {
  id: number;
  group: number;
  kind: string;
  label: string;
  depth: number;
}

export interface Layout {
  groups: Group[];
  lanes: Lane[];
}

export const EVENT_KINDS = {
  cell: 'Cell',
  kernel: 'Kernel',
  copy: 'Memory copy',
  fill: 'Memory fill',
  graph: 'CUDA graph',
  python: 'Python line',
  nvtx: 'NVTX range',
  mark: 'NVTX mark',
  cuda_api: 'CUDA call',
  os_runtime: 'OS runtime call',
};
export type EventKind = keyof typeof EVENT_KINDS;

export interface GraphLane {
  id: number;
  levels: number[];
}

export interface ItemLane {
  id: number;
  start_ns: number[];
  duration_ns: number[];
  name: number[];
  count: number[];
  busy: number[];
}

export interface TimelineReply extends Span {
  width: number;
  names: string[];
  kinds: EventKind[];
  lanes: (GraphLane | ItemLane)[];
}

export interface EventRef extends Span {
  id: number;
  lane: number;
  kind: EventKind;
  name: string;
  short_name: string;
}

export interface EventDetails extends EventRef {
  details: { label: string; value: string }[];
  links: EventRef[];
}

export interface SearchReply {
  count: number;
  position: number | null;
  event: EventRef | null;
}
