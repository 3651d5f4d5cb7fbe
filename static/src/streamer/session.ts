/** One report's streamer on the server, held for as long as its tab is open. */
import { Poll } from '@lumino/polling';
import { Signal } from '@lumino/signaling';

import { ApiError, request, toFailure } from '../api';
import type { Failure, Live, ServerEvent, Streamer } from '../api';

/** Outlasts a hidden tab, whose timers may fire only once a minute. */
const LEASE_S = 300;
const RENEW_MS = 10_000;

export class GuiSession {
  streamer: Streamer | null = null;
  failure: Failure | null = null;
  /** Counts the times that the page was asked to load again. */
  reloads = 0;
  readonly changed = new Signal<this, void>(this);

  private disposed = false;
  private readonly renewals = new Poll({
    auto: false,
    factory: () => this.renew(),
    frequency: { interval: RENEW_MS, backoff: false },
    standby: 'never',
  });

  constructor(
    readonly reportId: string,
    private readonly live: Live,
  ) {
    live.event.connect(this.onEvent);
    window.addEventListener('pagehide', this.release);
    void this.open();
  }

  /** Loads the page again or, after a failure, starts over with a new container. */
  refresh(): void {
    if (this.failure) void this.open();
    else this.reloads += 1;
    this.changed.emit();
  }

  dispose(): void {
    this.disposed = true;
    this.live.event.disconnect(this.onEvent);
    window.removeEventListener('pagehide', this.release);
    this.renewals.dispose();
    this.release();
  }

  private async open(): Promise<void> {
    this.release();
    this.streamer = this.failure = null;
    const body = { report_id: this.reportId, host: location.hostname, lease_s: LEASE_S };
    try {
      this.show(await request('streamers', { method: 'POST', body: { ...body, wait: false } }));
    } catch (error) {
      this.fail(error);
    }
    if (this.disposed) this.release();
    else void this.renewals.refresh();
  }

  private async renew(): Promise<void> {
    const id = this.streamer?.id;
    if (!id || this.failure) return;
    const options = { method: 'PATCH', body: { lease_s: LEASE_S } } as const;
    const asked = this.renewals.state;
    try {
      const streamer = await request<Streamer>(`streamers/${id}`, options);
      // A later renewal may have overtaken this one.
      if (this.renewals.state === asked) this.show(streamer);
    } catch (error) {
      // The GUI does not go through Jupyter, so it is kept through any other failure.
      const gone = error instanceof ApiError && error.reason === 'streamer_not_found';
      if (gone && this.streamer?.id === id) this.fail(error);
    }
  }

  private show(streamer: Streamer): void {
    this.streamer = streamer;
    this.failure = streamer.error;
    this.changed.emit();
  }

  private fail(error: unknown): void {
    this.streamer = null;
    this.failure = toFailure(error);
    this.changed.emit();
  }

  /** Events carry no password, so they only say when to ask. */
  private readonly onEvent = (_: Live, event: ServerEvent): void => {
    const about = event.type === 'streamer' ? event.streamer.id : 'id' in event && event.id;
    if (this.streamer && (event.type === 'snapshot' || about === this.streamer.id)) {
      void this.renewals.refresh();
    }
  };

  /** If this request is lost, the lease runs out and has the same effect. */
  private readonly release = (): void => {
    if (!this.streamer) return;
    request(`streamers/${this.streamer.id}`, { method: 'DELETE', keepalive: true }).catch(() => {});
  };
}
