/**
 * Draws the lanes. A canvas call for each item would make dense reports slow, so every lane is
 * written into one row of pixels, which is then stretched to the lane's height.
 */

import type { GraphLane, ItemLane } from '../../api';
import { Frame, snap } from './frame';
import { Palette, withAlpha } from './palette';
import type { Row } from './rows';
import { Sought, soughtAmong } from './sought';
import { contains, lengthOf } from './span';
import type { Tile, Tiles } from './tiles';

const MIN_LABEL_PX = 28;
const LABEL_PAD_PX = 4;
/** Opacities: of a pixel that its events hardly fill, and of what a search does not match. */
const FAINTEST = 160;
const DIMMED = 45;

/** A tile, and the device pixels between which it is drawn. */
interface Piece {
  tile: Tile;
  from: number;
  to: number;
}

interface Look {
  pixel: number;
  dimmed: boolean;
  /** The width of its name, once measured. */
  width_px?: number;
}

function piecesOf(tiles: Tiles, lane: number, { scale, ratio }: Frame): Piece[] {
  const [tile, widest] = [tiles.latest.get(lane), tiles.widest.get(lane)];
  const width = Math.round(scale.width_px * ratio);
  if (!tile || !widest) return [];
  if (contains(tile.reply, scale.view)) return [{ tile, from: 0, to: width }];
  const edge = (time_ns: number) =>
    Math.max(0, Math.min(width, Math.round(scale.x(time_ns) * ratio)));
  const [from, to] = [edge(tile.reply.start_ns), edge(tile.reply.end_ns)];
  return [
    { tile: widest, from: 0, to: from },
    { tile, from, to },
    { tile: widest, from: to, to: width },
  ].filter(piece => piece.from < piece.to);
}

/** A graph's levels with their colours, the tallest first. A rank's three are stacked. */
function layersOf({ kind, levels, waits, transfers }: GraphLane): [string, number[]][] {
  if (!waits || !transfers) return [[kind.replace('_', '-'), levels]];
  const active = levels.map((level, index) => level + transfers[index]);
  return [
    ['waiting', active.map((level, index) => level + waits[index])],
    ['copy', active],
    ['gpu-busy', levels],
  ];
}

function drawGraph(
  frame: Frame,
  row: Row,
  { tile, from, to }: Piece,
  [color, levels]: [string, number[]],
): void {
  const { context, scale, ratio } = frame;
  const bottom_px = snap(frame, frame.origin_px + row.top_px + row.height_px - 1);
  const perPixel = tile.reply.width / lengthOf(tile.reply) / scale.px_per_ns / ratio;
  const atZero =
    ((scale.view.start_ns - tile.reply.start_ns) / lengthOf(tile.reply)) * tile.reply.width;
  const heightAt = (x: number) => {
    const [first, next] = [
      Math.floor(atZero + x * perPixel),
      Math.floor(atZero + (x + 1) * perPixel),
    ];
    let level = levels[first] ?? 0;
    for (let i = Math.max(0, first + 1); i < Math.min(next, levels.length); i++)
      level = Math.max(level, levels[i]);
    return Math.ceil((level / 100) * (row.height_px - 4) * ratio);
  };
  context.fillStyle = frame.palette.color(color);
  for (let x = from, start = from, height = 0; x <= to; x++) {
    const next = x < to ? heightAt(x) : -1;
    if (next === height) continue;
    if (height) context.fillRect(start / ratio, bottom_px, (x - start) / ratio, -height / ratio);
    [start, height] = [x, next];
  }
}

export class LanePainter {
  private readonly strips = document.createElement('canvas').getContext('2d')!;
  private image = new ImageData(1, 1);
  private looks = new WeakMap<Tile['reply'], Look[]>();
  private style?: { palette: Palette; search: Sought };

  draw(frame: Frame, rows: Row[], tiles: Tiles, search: Sought): void {
    if (this.style?.palette !== frame.palette || this.style.search !== search) {
      this.style = { palette: frame.palette, search };
      this.looks = new WeakMap();
    }
    const width = Math.round(frame.scale.width_px * frame.ratio);
    const pixels = this.clearedStrips(width, rows.length);
    const labels: (() => void)[] = [];
    const filled = new Set<number>();
    rows.forEach((row, index) => {
      for (const piece of row.node.lane ? piecesOf(tiles, row.node.lane.id, frame) : []) {
        const { lane } = piece.tile;
        if ('levels' in lane) {
          for (const layer of layersOf(lane)) drawGraph(frame, row, piece, layer);
        } else if (lane.start_ns.length) {
          const wide = this.fill(pixels.subarray(index * width), frame, piece, lane);
          labels.push(() => this.label(frame, row, piece, lane, wide));
          filled.add(index);
        }
      }
    });
    this.strips.putImageData(this.image, 0, 0);
    frame.context.imageSmoothingEnabled = false;
    for (const index of filled) {
      const row = rows[index];
      const top_px = snap(frame, frame.origin_px + row.top_px + 1);
      const bottom_px = snap(frame, frame.origin_px + row.top_px + row.height_px - 1);
      frame.context.drawImage(
        this.strips.canvas,
        0,
        index,
        width,
        1,
        0,
        top_px,
        width / frame.ratio,
        bottom_px - top_px,
      );
    }
    labels.forEach(draw => draw());
  }

  private clearedStrips(width: number, count: number): Uint32Array {
    if (this.image.width !== width || this.image.height < count) {
      this.image = new ImageData(width, Math.max(1, count));
      Object.assign(this.strips.canvas, { width, height: this.image.height });
    }
    return new Uint32Array(this.image.data.buffer).fill(0);
  }

  private looksOf({ reply }: Tile): Look[] {
    if (!this.looks.has(reply)) {
      const { palette, search } = this.style!;
      const sought = soughtAmong(reply.names, search);
      const look = (name: string, index: number) => ({
        pixel: palette.pixel(reply.kinds[index], name),
        dimmed: !sought.has(name),
      });
      this.looks.set(reply, reply.names.map(look));
    }
    return this.looks.get(reply)!;
  }

  /** Writes a lane's items into `strip`. Returns those that have room for their names. */
  private fill(
    strip: Uint32Array,
    { scale, ratio }: Frame,
    { tile, from, to }: Piece,
    lane: ItemLane,
  ): number[] {
    const looks = this.looksOf(tile);
    const wide: number[] = [];
    for (let i = 0; i < lane.start_ns.length; i++) {
      const x = scale.x(lane.start_ns[i]) * ratio;
      if (x >= to) break;
      const size = lane.duration_ns[i] * scale.px_per_ns * ratio;
      // A gap parts an event from the next, which may have its colour.
      const gap = lane.count[i] === 1 && size > 4 * ratio ? 1 : 0;
      const left = Math.max(from, Math.floor(x));
      const right = Math.min(
        to,
        Math.max(Math.floor(x) + Math.round(ratio), Math.floor(x + size) - gap),
      );
      const { pixel, dimmed } = looks[lane.name[i]];
      const word = withAlpha(
        pixel,
        dimmed ? DIMMED : FAINTEST + ((255 - FAINTEST) * lane.busy[i]) / 100,
      );
      for (let at = left; at < right; at++) strip[at] = word;
      if (right - left > MIN_LABEL_PX * ratio && lane.count[i] === 1) wide.push(i);
    }
    return wide;
  }

  private label(
    frame: Frame,
    row: Row,
    { tile, from, to }: Piece,
    lane: ItemLane,
    items: number[],
  ): void {
    const { context, scale, ratio, palette } = frame;
    const looks = this.looksOf(tile);
    for (const i of items) {
      const left_px = Math.max(from / ratio, scale.x(lane.start_ns[i])) + LABEL_PAD_PX;
      const right_px = Math.min(to / ratio, scale.x(lane.start_ns[i] + lane.duration_ns[i]));
      const room_px = right_px - left_px - LABEL_PAD_PX;
      const [name, look] = [tile.reply.names[lane.name[i]], looks[lane.name[i]]];
      look.width_px ??= context.measureText(name).width;
      const fits = Math.floor((name.length * room_px) / look.width_px);
      context.fillStyle = palette.color(look.dimmed ? 'faint' : 'event-text');
      const text = fits >= name.length ? name : `${name.slice(0, Math.max(1, fits - 2))}…`;
      context.fillText(
        text,
        snap(frame, left_px),
        frame.origin_px + row.top_px + row.height_px / 2 + 0.5,
        room_px,
      );
    }
  }
}
