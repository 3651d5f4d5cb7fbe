/** The daemon's state, kept current over the `events` WebSocket. */
import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';
import { Token } from '@lumino/coreutils';
import { Signal } from '@lumino/signaling';
import { useEffect, useReducer } from 'react';

import { API_PATH } from './request';
import type { Kernel, Progress, Report, ServerEvent, Settings } from './types';

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 10_000;

export const ILive = new Token<Live>('cellsight:ILive');

export class Live {
  readonly kernels = new Map<string, Kernel>();
  /** The newest reports, and every one that has changed since the page connected. */
  readonly reports = new Map<string, Report>();
  /** By report id, while it is being written or read. */
  readonly progress = new Map<string, Progress>();
  settings: Settings = {};
  connected = false;

  /** Each message, once applied. A snapshot follows every reconnection. */
  readonly event = new Signal<this, ServerEvent>(this);
  /** After each message, and when the connection is lost. */
  readonly changed = new Signal<this, void>(this);

  private retryMs = FIRST_RETRY_MS;

  constructor(private readonly server: ServerConnection.ISettings) {}

  /** Connects, and reconnects for as long as the page lives. */
  connect(): void {
    const { wsUrl, token, appendToken, WebSocket } = this.server;
    const login = appendToken && token ? `?token=${encodeURIComponent(token)}` : '';
    const socket = new WebSocket(URLExt.join(wsUrl, API_PATH, 'events') + login);
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      const event = JSON.parse(data) as ServerEvent;
      this.apply(event);
      this.event.emit(event);
      this.changed.emit();
    };
    socket.onclose = () => {
      this.connected = false;
      this.changed.emit();
      setTimeout(() => this.connect(), this.retryMs);
      this.retryMs = Math.min(2 * this.retryMs, LAST_RETRY_MS);
    };
  }

  private apply(event: ServerEvent): void {
    switch (event.type) {
      case 'snapshot':
        refill(this.kernels, event.kernels);
        refill(this.reports, event.reports);
        this.progress.clear();
        this.settings = event.settings;
        this.connected = true;
        this.retryMs = FIRST_RETRY_MS;
        break;
      case 'kernel':
        this.kernels.set(event.kernel.id, event.kernel);
        break;
      case 'kernel_removed':
        this.kernels.delete(event.id);
        break;
      case 'report':
        this.reports.set(event.report.id, event.report);
        if (!isBusy(event.report)) this.progress.delete(event.report.id);
        break;
      case 'report_removed':
        this.reports.delete(event.id);
        this.progress.delete(event.id);
        break;
      case 'progress':
        this.progress.set(event.report_id, event);
        break;
      case 'settings':
        this.settings = event.settings;
        break;
    }
  }
}

/** Whether the report is still being recorded, written or read. */
export function isBusy(report: Report): boolean {
  return report.state === 'working' || report.index_state === 'working';
}

/** Sorts reports, the newest first. */
export function byNewest(a: Report, b: Report): number {
  return Date.parse(b.created) - Date.parse(a.created);
}

/** The one that was recorded first comes first, whenever it was opened. */
export function byRecording(a: Report, b: Report): number {
  return (
    Date.parse(a.recorded ?? a.created) - Date.parse(b.recorded ?? b.created) || byNewest(b, a)
  );
}

/** Renders the calling component again whenever `live` changes. */
export function useLive(live: Live): void {
  const [, render] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    const slot = () => render();
    live.changed.connect(slot);
    slot();
    return () => void live.changed.disconnect(slot);
  }, [live]);
}

function refill<T extends { id: string }>(map: Map<string, T>, items: T[]): void {
  map.clear();
  for (const item of items) map.set(item.id, item);
}
