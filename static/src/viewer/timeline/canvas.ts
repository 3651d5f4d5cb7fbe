import type { Frame } from './frame';
import { Hit, hitTest } from './hit';
import { listenToKeys } from './keys';
import { LanePainter } from './lanes';
import type { TimelineModel, TimelineState } from './model';
import {
  Band,
  drawGrid,
  drawOutline,
  drawRuler,
  drawSelection,
  drawTags,
  drawTint,
  tagsOf,
} from './overlays';
import { Palette } from './palette';
import { listenToPointer, Point, PointerListener } from './pointer';
import { rowsBetween, RULER_PX } from './rows';
import { overlaps } from './span';
import { Tiles } from './tiles';

const TOOLTIP_GAP_PX = 14;

function bandsOf({ view, mark, range, draft }: TimelineState): Band[] {
  const chosen = draft ?? range;
  const bands = [mark && { ...mark, color: 'attention' }, chosen && { ...chosen, color: 'accent' }];
  return bands.flatMap(band => (band && overlaps(band, view) ? band : []));
}

/** Keeps a canvas showing the model, and turns input on it into changes of the model. */
export class TimelineCanvas implements PointerListener {
  private readonly tiles: Tiles;
  private readonly painter = new LanePainter();
  private readonly life = new AbortController();
  private readonly themeWatch = new MutationObserver(() => this.restyle());
  private palette?: Palette;
  private pointer: Point | null = null;
  private frameRequest = 0;

  /** `tooltip` has two children, for a title and a line of text. */
  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly tooltip: HTMLElement,
    private readonly model: TimelineModel,
  ) {
    const anchor = () => (this.pointer ? this.pointer.x_px / model.state.width_px : 0.5);
    this.tiles = new Tiles(model, this.redraw);
    listenToPointer(canvas, model, this, this.life.signal);
    listenToKeys(canvas, model, anchor, this.life.signal);
    model.changed.connect(this.redraw);
    this.themeWatch.observe(document.body, {
      attributeFilter: ['data-jp-theme-name', 'data-jp-theme-light'],
    });
    this.watchDensity();
  }

  dispose(): void {
    this.life.abort();
    this.model.changed.disconnect(this.redraw);
    this.themeWatch.disconnect();
    this.tiles.dispose();
    cancelAnimationFrame(this.frameRequest);
  }

  hover(point: Point | null): void {
    this.pointer = point;
    this.redraw();
  }

  click(point: Point): void {
    const hit = this.hit(point);
    if (hit?.span) void this.model.selectIn(hit.row.node.lane!.id, hit.span);
    else this.model.deselect();
  }

  doubleClick(point: Point): void {
    const span = this.hit(point)?.span;
    if (span) this.model.show(span);
  }

  private hit({ x_px, y_px }: Point): Hit | null {
    return hitTest(this.model, this.tiles, x_px, y_px);
  }

  private restyle(): void {
    this.palette = undefined;
    this.redraw();
  }

  /** The density changes when the window moves to another screen. */
  private watchDensity(): void {
    const options = { once: true, signal: this.life.signal };
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener(
      'change',
      () => this.watchDensity(),
      options,
    );
    this.redraw();
  }

  private readonly redraw = (): void => {
    if (this.life.signal.aborted) return;
    this.canvas.ariaBusy = 'true';
    this.frameRequest ||= requestAnimationFrame(() => {
      this.frameRequest = 0;
      if (this.model.state.width_px > 0) this.draw();
    });
  };

  private startFrame(): Frame {
    const { canvas, model } = this;
    const ratio = devicePixelRatio;
    const height_px = model.state.height_px + RULER_PX;
    const [width, height] = [
      Math.round(model.state.width_px * ratio),
      Math.round(height_px * ratio),
    ];
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    // Any other size would make the browser resample the picture.
    Object.assign(canvas.style, { width: `${width / ratio}px`, height: `${height / ratio}px` });
    const palette = (this.palette ??= new Palette(canvas));
    const context = canvas.getContext('2d')!;
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.clearRect(0, 0, width / ratio, height / ratio);
    context.font = palette.font;
    context.textBaseline = 'middle';
    return {
      context,
      palette,
      ratio,
      height_px,
      scale: model.scale,
      origin_px: RULER_PX - model.state.scroll_px,
    };
  }

  private draw(): void {
    const { model } = this;
    const { view, scroll_px, height_px, search } = model.state;
    const rows = rowsBetween(model.state.rows, scroll_px, scroll_px + height_px);
    const hit = this.pointer && this.hit(this.pointer);
    const frame = this.startFrame();
    const bands = bandsOf(model.state);
    drawGrid(frame, rows);
    bands.forEach(band => drawTint(frame, band));
    this.painter.draw(frame, rows, this.tiles, search);
    if (hit?.span) drawOutline(frame, hit.row, hit.span, 1);
    drawSelection(frame, model);
    const tags = tagsOf(frame, bands);
    drawRuler(frame, model.bounds, tags);
    drawTags(frame, tags);
    this.showTooltip(hit);
    this.canvas.ariaBusy = `${this.tiles.refresh()}`;
    Object.assign(this.canvas.dataset, { startNs: view.start_ns, endNs: view.end_ns });
  }

  private showTooltip(hit: Hit | null): void {
    const { tooltip, pointer } = this;
    tooltip.hidden = !hit;
    if (!hit || !pointer) return;
    const { width_px, height_px } = this.model.state;
    tooltip.children[0].textContent = hit.title;
    tooltip.children[1].textContent = hit.text;
    const x_px = Math.max(
      0,
      Math.min(pointer.x_px + TOOLTIP_GAP_PX, width_px - tooltip.offsetWidth - 4),
    );
    const below = pointer.y_px + TOOLTIP_GAP_PX + tooltip.offsetHeight < height_px;
    const y_px =
      RULER_PX + pointer.y_px + (below ? TOOLTIP_GAP_PX : -TOOLTIP_GAP_PX - tooltip.offsetHeight);
    tooltip.style.transform = `translate(${Math.round(x_px)}px, ${Math.round(y_px)}px)`;
  }
}
