/** The canvas's colours, which style/viewer.css sets for each theme. */

import type { EventKind } from '../../api';

/** Kinds whose events take one of several shades by name, so that neighbours differ. */
const SHADES: Partial<Record<EventKind, number>> = { kernel: 4, nvtx: 6, python: 3 };
const LITTLE_ENDIAN = new Uint8Array(Uint32Array.of(1).buffer)[0] === 1;

/** A colour from `Palette.pixel` with an opacity from 0 to 255, as a word of an ImageData. */
export function withAlpha(pixel: number, alpha: number): number {
  return pixel | (LITTLE_ENDIAN ? alpha << 24 : alpha);
}

function hash(text: string): number {
  let value = 0;
  for (let i = 0; i < text.length; i++) value = (value * 31 + text.charCodeAt(i)) % 65521;
  return value;
}

export class Palette {
  readonly font: string;
  private readonly style: CSSStyleDeclaration;
  private readonly colors = new Map<string, string>();
  private readonly pixels = new Map<string, number>();

  constructor(element: Element) {
    this.style = getComputedStyle(element);
    this.font = `11px ${this.style.fontFamily}`;
  }

  /** The value of --cs-NAME. */
  color(name: string): string {
    if (!this.colors.has(name))
      this.colors.set(name, this.style.getPropertyValue(`--cs-${name}`).trim());
    return this.colors.get(name)!;
  }

  /** An event's colour, still transparent. Its variable must be written #rrggbb. */
  pixel(kind: EventKind, name: string): number {
    const shades = SHADES[kind];
    const key = shades ? `${kind}-${hash(name) % shades}` : kind.replace('_', '-');
    if (!this.pixels.has(key)) {
      const rgb = parseInt(this.color(key).slice(1), 16);
      this.pixels.set(key, new Uint32Array(Uint8Array.of(rgb >> 16, rgb >> 8, rgb, 0).buffer)[0]);
    }
    return this.pixels.get(key)!;
  }
}
