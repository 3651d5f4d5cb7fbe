/** Numbers as people read them. A value that was not recorded shows as a dash. */

import { formatBytes } from '../../ui/format';

type Units = readonly (readonly [size: number, name: string])[];
export type Format = (value: number | null | undefined) => string;

const MISSING = '–';
const TIME: Units = [
  [1e9, 's'],
  [1e6, 'ms'],
  [1e3, 'µs'],
  [1, 'ns'],
];
const PREFIXES: Units = [
  [1e15, 'P'],
  [1e12, 'T'],
  [1e9, 'G'],
  [1e6, 'M'],
  [1e3, 'k'],
  [1, ''],
];
const GROUPED = new Intl.NumberFormat('en-US', { maximumFractionDigits: 2 });
const FIGURES = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });

function unitFor(value: number, units: Units): Units[number] {
  return units.find(([size]) => Math.abs(value) >= size) ?? units[units.length - 1];
}

/** Three significant digits in the largest unit that fits. */
function scaled(value: number, units: Units): string {
  const rounded = Number(value.toPrecision(3));
  const [size, name] = unitFor(rounded, units);
  const amount = rounded / size;
  const plain = size === 1 || Math.abs(amount) >= 1000;
  return `${plain ? GROUPED.format(amount) : amount.toPrecision(3)} ${name}`;
}

function optional(format: (value: number) => string): Format {
  return value => (value === null || value === undefined ? MISSING : format(value));
}

export const formatDuration = optional(ns => scaled(ns, TIME));
export const formatSize = optional(formatBytes);
export const formatNumber = optional(value => GROUPED.format(value));
/** Three significant digits, however small: "0.00412". */
export const formatFigures = optional(value => FIGURES.format(value));
export const formatPercent = optional(percent =>
  percent > 0 && percent < 0.05 ? '<0.1%' : `${percent.toFixed(1)}%`,
);

/** A rate such as "1.20 TFLOP/s". */
export function formatRate(value: number, unit: string): string {
  return scaled(value, PREFIXES).replace(/\.0+ /, ' ') + unit;
}

/** A moment, exact to `step_ns`, in the unit that suits `scale_ns`: "5.123 456 s". */
export function formatMoment(time_ns: number, step_ns: number, scale_ns = time_ns): string {
  const [size, name] = unitFor(scale_ns, TIME);
  const decimals = Math.max(0, Math.ceil(Math.log10(size / Math.max(1, step_ns)) - 1e-9));
  const digits = (time_ns / size).toFixed(decimals);
  return `${digits.replace(/(?<=\.(?:\d{3})+)(?=\d)/g, '\u202f')} ${name}`;
}

/** "1 event", "2,048 events". */
export function formatCount(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

/** `part` as a percentage of `whole`; 0 when there is no whole. */
export function percentOf(part: number, whole: number): number {
  return whole > 0 ? (100 * part) / whole : 0;
}

/** The largest of what `measure` gives for `items`, and at least 0. */
export function largest<T>(items: readonly T[], measure: (item: T) => number | null): number {
  return items.reduce((most, item) => Math.max(most, measure(item) ?? 0), 0);
}
