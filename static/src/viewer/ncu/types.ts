/** What the viewer uses of schema/api/ncu.yaml. */

export interface NcuSummary {
  duration_ns: number | null;
  warnings: string[];
}

export interface Launch {
  id: number;
  name: string;
  short_name: string;
  duration_ns: number | null;
  compute_percent: number | null;
  memory_percent: number | null;
  achieved_occupancy_percent: number | null;
  theoretical_occupancy_percent: number | null;
  registers: number | null;
  grid: string | null;
  block: string | null;
  device_name: string | null;
}

export interface Advice {
  title: string;
  kind: 'optimization' | 'warning' | 'info' | 'error';
  message: string;
  section: string;
  speedup_percent: number | null;
  speedup_scope: 'global' | 'local' | null;
}

export interface Metric {
  name: string;
  metric: string;
  group: string | null;
  value: number | string | null;
  unit: string;
}

export interface Section {
  name: string;
  metrics: Metric[];
}

export interface RooflineData {
  peaks: { name: string; flops: number }[];
  bandwidths: { name: string; bytes_per_s: number }[];
  points: { name: string; intensity: number; flops: number }[];
}

export interface LaunchDetails extends Launch {
  advice: Advice[];
  sections: Section[];
  roofline: RooflineData | null;
}

export interface StalledLine {
  line: number;
  text: string | null;
  samples: number | null;
  stalls: { reason: string; samples: number }[];
}

export interface LaunchSource {
  kind: 'cuda' | 'sass' | 'none';
  note: string | null;
  samples: number;
  files: { file: string; samples: number; lines: StalledLine[] }[];
}
