import { scaleLog } from 'd3-scale';
import React, { useRef } from 'react';

import type { RooflineData } from '../../api';
import {
  formatFigures,
  formatNumber,
  formatPercent,
  formatRate,
  largest,
  percentOf,
} from '../common/units';
import { useSize } from '../../ui/hooks';

const HEIGHT_PX = 280;
const MARGIN = { top: 20, right: 12, bottom: 38, left: 54 };
const MOST_TICKS = 7;

/** A logarithmic axis from a power of ten below `values` to `headroom` times the largest. */
function axisFor(values: number[], range: [number, number], headroom: number) {
  const low = Math.floor(Math.log10(Math.min(...values.filter(value => value > 0)) / 2));
  const top = Math.max(...values) * headroom;
  const ticks = Array.from({ length: Math.floor(Math.log10(top)) - low + 1 }, (_, index) =>
    Number(`1e${low + index}`),
  );
  const every = Math.ceil(ticks.length / MOST_TICKS);
  return {
    at: scaleLog([ticks[0], top], range),
    ticks: ticks.filter((_, index) => index % every === 0),
    low: ticks[0],
  };
}

function Plot({
  data: { peaks, bandwidths, points },
  width,
}: {
  data: RooflineData;
  width: number;
}): JSX.Element {
  const [right, bottom] = [width - MARGIN.right, HEIGHT_PX - MARGIN.bottom];
  const ridges = peaks.flatMap(peak => bandwidths.map(memory => peak.flops / memory.bytes_per_s));
  const x = axisFor([...ridges, ...points.map(point => point.intensity)], [MARGIN.left, right], 30);
  const y = axisFor(
    [...peaks, ...points].map(each => each.flops),
    [bottom, MARGIN.top],
    1.5,
  );
  const highest = largest(peaks, peak => peak.flops);
  const widest = largest(bandwidths, memory => memory.bytes_per_s);
  return (
    <svg width={width} height={HEIGHT_PX} role="img" aria-label="Roofline plot">
      {x.ticks.map(tick => (
        <g key={tick} transform={`translate(${x.at(tick)})`}>
          <line y1={MARGIN.top} y2={bottom} />
          <text y={bottom + 15} textAnchor="middle">
            {tick < 1 ? tick : formatNumber(tick)}
          </text>
        </g>
      ))}
      {y.ticks.map(tick => (
        <g key={tick} transform={`translate(0 ${y.at(tick)})`}>
          <line x1={MARGIN.left} x2={right} />
          <text x={MARGIN.left - 6} y={4} textAnchor="end">
            {formatRate(tick, '')}
          </text>
        </g>
      ))}
      <text x={MARGIN.left - 6} y={10} textAnchor="end">
        FLOP/s
      </text>
      <text x={(MARGIN.left + right) / 2} y={HEIGHT_PX - 4} textAnchor="middle">
        FLOP for each byte of DRAM traffic
      </text>
      {bandwidths.map(({ name, bytes_per_s }) => {
        const from = Math.max(x.low, y.low / bytes_per_s);
        const [x1, y1, x2, y2] = [
          x.at(from),
          y.at(from * bytes_per_s),
          x.at(highest / bytes_per_s),
          y.at(highest),
        ];
        const angle = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
        return (
          <g key={name} className="cs-roof">
            <line {...{ x1, y1, x2, y2 }} />
            <text
              transform={`translate(${(x1 + x2) / 2} ${(y1 + y2) / 2}) rotate(${angle})`}
              y={-6}
              textAnchor="middle"
            >
              {name} {formatRate(bytes_per_s, 'B/s')}
            </text>
          </g>
        );
      })}
      {peaks.map(({ name, flops }) => (
        <g
          key={name}
          className="cs-roof"
          data-series={name}
          transform={`translate(0 ${y.at(flops)})`}
        >
          <line x1={x.at(flops / widest)} x2={right} />
          <text x={right} y={-4} textAnchor="end">
            {name} {formatRate(flops, 'FLOP/s')}
          </text>
        </g>
      ))}
      {points.map(({ name, intensity, flops }) => (
        <g
          key={name}
          className="cs-point"
          data-series={name}
          transform={`translate(${x.at(intensity)} ${y.at(flops)})`}
        >
          <circle r={5} />
          <text x={9} y={12}>
            {name}
          </text>
        </g>
      ))}
    </svg>
  );
}

/** Where the launch lies under the limits of the device's arithmetic and memory. */
export function Roofline({ data }: { data: RooflineData }): JSX.Element {
  const ref = useRef<HTMLElement>(null);
  const { width } = useSize(ref);
  return (
    <figure ref={ref} className="cs-roofline">
      {width > 0 && <Plot data={data} width={width} />}
      <figcaption className="cs-muted">
        {data.points.map(({ name, intensity, flops }) => {
          const peak = data.peaks.find(other => other.name === name);
          return (
            <p key={name}>
              {name}: {formatRate(flops, 'FLOP/s')} at {formatFigures(intensity)} FLOP/byte
              {peak && `, ${formatPercent(percentOf(flops, peak.flops))} of the peak`}.
            </p>
          );
        })}
        {data.points.length === 0 && (
          <p>The launch ran no floating-point instructions of these kinds.</p>
        )}
      </figcaption>
    </figure>
  );
}
