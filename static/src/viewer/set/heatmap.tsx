/** Rank against step: who held the others up, and who waited. */

import React, { useEffect, useMemo, useRef, useState } from 'react';

import type { RankStep } from '../../api';
import { useReply, useSize } from '../../ui/hooks';
import { Loaded } from '../common/states';
import { formatDuration } from '../common/units';
import { Palette } from '../timeline/palette';
import type { Span } from '../timeline/span';
import { Grid, gridOf, nameColumn, partAt, shadeOf } from './heat';

/** Of a cell with no wait, to tell it from one with no data. */
const FAINTEST = 0.15;
const LABEL_PX = 14;
/** Cells at least this large are parted by a line. */
const PARTED_PX = 6;
const MOVES: Partial<Record<string, [lines: number, columns: number]>> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

interface Place {
  line: number;
  column: number;
}

function draw(canvas: HTMLCanvasElement, grid: Grid, width_px: number, height_px: number): void {
  const [width, height] = [width_px, height_px].map(px => Math.round(px * devicePixelRatio));
  Object.assign(canvas, { width, height });
  const context = canvas.getContext('2d')!;
  const palette = new Palette(canvas);
  const side = (index: number, count: number, whole: number) => {
    const [from, to] = [index, index + 1].map(edge => Math.floor((edge * whole) / count));
    return [from, Math.max(1, to - from - Number(whole / count >= PARTED_PX * devicePixelRatio))];
  };
  const paint = (wanted: boolean, color: string) =>
    grid.cells.forEach((cells, line) => {
      const [y, tall] = side(line, grid.ranks.length, height);
      context.fillStyle = palette.color(color);
      cells.forEach((cell, column) => {
        const shade = cell && shadeOf(grid, cell);
        if (shade?.late !== wanted) return;
        const [x, wide] = side(column, grid.steps.length, width);
        context.globalAlpha = FAINTEST + (1 - FAINTEST) * shade.strength;
        context.fillRect(x, y, wide, tall);
      });
    });
  // With more ranks than pixels they overlap, and a late one must stay on top.
  paint(false, 'waiting');
  paint(true, 'late');
}

function describe(grid: Grid, { line, column }: Place): string {
  const cell = grid.cells[line][column];
  if (!cell) return `Rank ${grid.ranks[line]} has no data here`;
  const facts = [
    cell.late_ns > 0 && `held the others up ${formatDuration(cell.late_ns)}`,
    cell.wait_ns > 0 && `waited ${formatDuration(cell.wait_ns)}`,
  ];
  const what = facts.filter(Boolean).join(', ') || 'did not wait';
  return `${nameColumn(cell)}: rank ${cell.rank} ${what}`;
}

function Ranks({ ranks, height_px }: { ranks: number[]; height_px: number }): JSX.Element {
  const every = Math.ceil((ranks.length * LABEL_PX) / Math.max(height_px, LABEL_PX));
  return (
    <div className="cs-heat-ranks" aria-hidden="true">
      {ranks.map(
        (rank, line) =>
          line % every === 0 && (
            <span key={rank} style={{ top: `${(100 * (line + 0.5)) / ranks.length}%` }}>
              Rank {rank}
            </span>
          ),
      )}
    </div>
  );
}

interface PlotProps {
  rows: RankStep[];
  onChoose: (cell: RankStep) => void;
}

function Plot({ rows, onChoose }: PlotProps): JSX.Element {
  const grid = useMemo(() => gridOf(rows), [rows]);
  const box = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width, height } = useSize(box);
  const [cursor, setCursor] = useState<Place>();
  useEffect(() => draw(canvas.current!, grid, width, height), [grid, width, height]);

  const [lines, columns] = [grid.ranks.length, grid.steps.length];
  const place = cursor && cursor.line < lines && cursor.column < columns ? cursor : undefined;
  const placeOf = ({ clientX, clientY }: React.MouseEvent): Place => {
    const { left, top } = box.current!.getBoundingClientRect();
    return {
      line: partAt((clientY - top) / height, lines),
      column: partAt((clientX - left) / width, columns),
    };
  };
  const choose = ({ line, column }: Place): void => {
    const cell = grid.cells[line][column];
    if (cell) onChoose(cell);
  };
  const onKeyDown = (event: React.KeyboardEvent): void => {
    const move = MOVES[event.key];
    if (event.key === 'Enter' && place) choose(place);
    if (!move) return;
    event.preventDefault();
    setCursor({
      line: place ? Math.max(0, Math.min(lines - 1, place.line + move[0])) : 0,
      column: place ? Math.max(0, Math.min(columns - 1, place.column + move[1])) : 0,
    });
  };
  const ends = [0, columns - 1].map(column =>
    nameColumn(grid.cells.find(cells => cells[column])![column]!),
  );
  return (
    <>
      <div className="cs-heat-key">
        <span>
          <i data-part="late" /> Held the others up, 0–{formatDuration(grid.full_late_ns)}
        </span>
        <span>
          <i data-part="waiting" /> Waited, 0–{formatDuration(grid.full_wait_ns)}
        </span>
      </div>
      <div className="cs-heat-plot" style={{ '--cs-lines': lines } as React.CSSProperties}>
        <Ranks ranks={grid.ranks} height_px={height} />
        <div
          ref={box}
          role="application"
          aria-label="Heat map of rank against step. The arrow keys move, and Enter shows the step."
          tabIndex={0}
          onPointerMove={event => setCursor(placeOf(event))}
          onPointerLeave={() => setCursor(undefined)}
          onClick={event => choose(placeOf(event))}
          onKeyDown={onKeyDown}
        >
          <canvas ref={canvas} />
          {place && (
            <span
              style={{
                left: `${(100 * place.column) / columns}%`,
                top: `${(100 * place.line) / lines}%`,
                width: `${100 / columns}%`,
                height: `${100 / lines}%`,
              }}
            />
          )}
        </div>
      </div>
      <div className="cs-heat-axis">
        <span hidden={!!place}>{ends[0]}</span>
        <strong role="status">{place && describe(grid, place)}</strong>
        <span hidden={!!place || columns === 1}>{ends[1]}</span>
      </div>
    </>
  );
}

interface HeatMapProps extends Pick<PlotProps, 'onChoose'> {
  /** Of a set, or of one report with several ranks. */
  route: string;
  range: Span | null;
}

export function HeatMap({ route, range, onChoose }: HeatMapProps): JSX.Element {
  const reply = useReply<{ rows: RankStep[] }>(`${route}/tables/rank_steps`, { ...range });
  return (
    <div className="cs-beside cs-heat">
      <Loaded reply={reply}>
        {({ rows }) =>
          rows.length ? (
            <div className="cs-heat-map">
              <Plot rows={rows} onChoose={onChoose} />
            </div>
          ) : (
            <p className="cs-empty">No collective was matched between the ranks here.</p>
          )
        }
      </Loaded>
    </div>
  );
}
