/** Failures that pass by themselves, and waiting for that. */
import { request, toFailure } from './request';
import type { Failure } from './types';

const FIRST_PAUSE_MS = 1000;
const LAST_PAUSE_MS = 8000;

/** Whether the network, Jupyter or the daemon was away. */
export function isPassing({ reason }: Failure): boolean {
  return reason === 'unreachable' || reason === 'daemon_unavailable';
}

/** Calls `onBack` once the daemon answers again. Returns a function that ends the wait. */
export function whenReachable(onBack: () => void): () => void {
  const abort = new AbortController();
  const { signal } = abort;
  let timer = 0;
  const askAfter = (pause_ms: number): void => {
    timer = window.setTimeout(() => void ask(pause_ms), pause_ms);
  };
  const ask = async (paused_ms: number): Promise<void> => {
    const failure = await request('settings', { signal }).then(() => null, toFailure);
    if (signal.aborted) return;
    if (failure && isPassing(failure)) askAfter(Math.min(2 * paused_ms, LAST_PAUSE_MS));
    else onBack();
  };
  askAfter(FIRST_PAUSE_MS);
  return () => {
    abort.abort();
    window.clearTimeout(timer);
  };
}
