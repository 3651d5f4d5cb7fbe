/** The tables of a Nsight Systems report, in the order of their tabs. */

import type { TableField, TableRow } from '../../api';
import {
  Format,
  formatSize,
  formatDuration,
  formatNumber,
  formatPercent,
  formatRate,
} from '../common/units';
import type { Column } from '../common/table';
import { stepNote } from '../steps/plot';

export interface TableKind {
  /** The daemon's name for it. */
  id: string;
  label: string;
  columns: Column<TableRow>[];
  /** Its rows lead nowhere. */
  inert?: boolean;
  /** A row stands for events whose names go on in different ways. */
  folded?: boolean;
}

const text = (label: string, key: TableField, width?: string): Column<TableRow> => ({
  label,
  width,
  value: row => row[key] ?? null,
});
const number = (label: string, key: TableField, format: Format): Column<TableRow> => ({
  ...text(label, key),
  format,
});
const ranked = (label: string, key: TableField, format: Format): Column<TableRow> => ({
  ...number(label, key, format),
  bar: true,
});
const share = (label: string, key: TableField) =>
  number(label, key, value => formatPercent(value && 100 * value));

const BY_UNIT: Partial<Record<string, Format>> = {
  '%': formatPercent,
  bytes: formatSize,
  Hz: value => formatRate(value ?? 0, 'Hz'),
};
/** A counter's value, in the unit of its row. */
const reading = (label: string, key: TableField): Column<TableRow> => ({
  ...number(label, key, formatNumber),
  short: row => (BY_UNIT[`${row.unit}`] ?? formatNumber)(row[key] as number | null),
});

const NAME: Column<TableRow> = {
  ...text('Name', 'name'),
  short: row => `${row.short_name ?? row.name}`,
};
const GPU_TIME = number('On GPU', 'gpu_ns', formatDuration);

function statistics(
  unit: 'ns' | 'bytes',
  format: Format,
  ...more: Column<TableRow>[]
): Column<TableRow>[] {
  const spread = [
    number('Mean', `mean_${unit}`, format),
    number('Median', `median_${unit}`, format),
    number('Min', `min_${unit}`, format),
    number('Max', `max_${unit}`, format),
  ];
  return [
    NAME,
    ranked('Total', `total_${unit}`, format),
    ...more,
    number('Count', 'count', formatNumber),
    ...spread,
  ];
}

const TIMES = statistics('ns', formatDuration);
const WAITING = ranked('Waiting', 'wait_ns', formatDuration);
const TRANSFER = number('Transfer', 'transfer_ns', formatDuration);
const COUNT = number('Count', 'count', formatNumber);
export const HOT_LINES = 'python_lines';
export const FUNCTIONS = 'functions';
export const STEPS = 'steps';
export const RANKS = 'ranks';
export const COLLECTIVE_CALLS = 'collective_calls';
/** A tab that is no table. A report has it if it has functions. */
export const FLAME = 'flame';

export const TABLES: TableKind[] = [
  {
    id: HOT_LINES,
    label: 'Hot lines',
    columns: [
      {
        label: 'Line',
        width: 'minmax(120px, 1fr)',
        value: row => `${row.file}:${row.line} in ${row.function}: ${row.source ?? ''}`,
        short: row =>
          `${row.source ?? ''}`.trim() ||
          `${row.function} (${`${row.file}`.split('/').at(-1)}:${row.line})`,
      },
      ranked('Time', 'total_ns', formatDuration),
      { ...share('Share', 'share'), width: '64px' },
      { ...number('Waiting', 'waiting_ns', formatDuration), width: '76px' },
    ],
  },
  {
    id: RANKS,
    label: 'Ranks',
    columns: [
      { ...number('Rank', 'rank', String), width: '60px' },
      text('Host', 'host', 'minmax(70px, 1fr)'),
      { ...ranked('Held others up', 'late_ns', formatDuration), width: '130px' },
      number('Waiting', 'wait_ns', formatDuration),
      TRANSFER,
      number('GPU busy', 'gpu_busy_ns', formatDuration),
    ],
  },
  { id: 'cuda_gpu_kern_sum', label: 'Kernels', columns: TIMES },
  {
    id: STEPS,
    label: 'Steps',
    columns: [
      { ...number('Step', 'index', String), width: '56px' },
      number('Time', 'total_ns', formatDuration),
      GPU_TIME,
      {
        label: 'Note',
        width: 'minmax(80px, 1fr)',
        value: row => [stepNote(row), row.name].filter(Boolean).join(' · '),
      },
    ],
  },
  {
    id: 'collectives',
    label: 'Collectives',
    inert: true,
    columns: [
      NAME,
      text('Library', 'library', '84px'),
      ranked('Total', 'total_ns', formatDuration),
      WAITING,
      TRANSFER,
      COUNT,
    ],
  },
  {
    id: COLLECTIVE_CALLS,
    label: 'Each collective',
    columns: [
      NAME,
      number('Start', 'start_ns', formatDuration),
      WAITING,
      TRANSFER,
      number('Last rank', 'last_rank', formatNumber),
      number('Ranks', 'ranks', formatNumber),
    ],
  },
  {
    id: 'operators',
    label: 'Operators',
    folded: true,
    columns: [
      NAME,
      ranked('On GPU', 'gpu_ns', formatDuration),
      number('Own GPU', 'self_gpu_ns', formatDuration),
      ranked('On CPU', 'cpu_ns', formatDuration),
      COUNT,
      number('Launches', 'launches', formatNumber),
    ],
  },
  {
    id: 'ranges',
    label: 'Ranges',
    folded: true,
    columns: [NAME, ranked('Total', 'total_ns', formatDuration), { ...GPU_TIME, bar: true }, COUNT],
  },
  {
    id: FUNCTIONS,
    label: 'Functions',
    columns: [
      {
        label: 'Function',
        width: 'minmax(120px, 1fr)',
        value: row => `${row.function} in ${row.file}`,
        short: row => {
          const [name, file] = [`${row.short_name}`, `${row.file}`.split('/').at(-1)!];
          return name.includes(file) ? name : `${name} (${file})`;
        },
      },
      ranked('Self', 'self_ns', formatDuration),
      number('Total', 'total_ns', formatDuration),
    ],
  },
  { id: FLAME, label: 'Flame graph', columns: [] },
  {
    id: 'kernel_callers',
    label: 'Launched by',
    columns: [
      NAME,
      text('Operator', 'operator'),
      text('Range', 'range'),
      { ...GPU_TIME, bar: true },
      COUNT,
    ],
  },
  { id: 'cuda_gpu_graph_sum', label: 'Graphs', columns: TIMES },
  { id: 'nvtx_sum', label: 'NVTX', columns: statistics('ns', formatDuration, GPU_TIME) },
  { id: 'nvtx_gpu_proj_sum', label: 'NVTX on GPU', columns: TIMES },
  { id: 'cuda_api_sum', label: 'CUDA API', columns: TIMES },
  { id: 'cuda_gpu_mem_time_sum', label: 'Copy time', columns: TIMES },
  { id: 'cuda_gpu_mem_size_sum', label: 'Copy size', columns: statistics('bytes', formatSize) },
  { id: 'osrt_sum', label: 'OS runtime', columns: TIMES },
  {
    id: 'counters',
    label: 'Counters',
    inert: true,
    columns: [
      NAME,
      { ...number('GPU', 'device', formatNumber), width: '56px' },
      reading('Mean', 'mean'),
      reading('Min', 'min'),
      reading('Max', 'max'),
      number('Over', 'covered_ns', formatDuration),
    ],
  },
  { id: 'page_fault_sum', label: 'Page faults', columns: TIMES },
  { id: 'mpi_sum', label: 'MPI', columns: TIMES },
  { id: 'openacc_sum', label: 'OpenACC', columns: TIMES },
  { id: 'openmp_sum', label: 'OpenMP', columns: TIMES },
  { id: 'library_sum', label: 'Libraries', columns: TIMES },
  { id: 'cuda_overhead_sum', label: 'CUDA overhead', columns: TIMES },
  { id: 'profiler_overhead_sum', label: 'Profiler overhead', columns: TIMES },
  {
    id: 'threads',
    label: 'Threads',
    inert: true,
    columns: [
      text('Thread', 'name'),
      text('Process', 'process', 'minmax(120px, 1fr)'),
      number('Id', 'tid', String),
      ranked('On CPU', 'cpu_ns', formatDuration),
      share('CPU use', 'cpu_share'),
      number('Samples', 'samples', formatNumber),
      number('OS calls', 'os_runtime_ns', formatDuration),
      number('CUDA API', 'cuda_api_ns', formatDuration),
    ],
  },
  {
    id: 'cells',
    label: 'Cells',
    columns: [NAME, ranked('Time', 'total_ns', formatDuration), GPU_TIME],
  },
];
