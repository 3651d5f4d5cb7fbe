import { ISignal } from '@lumino/signaling';
import {
  RefObject,
  useCallback,
  useEffect,
  useLayoutEffect,
  useReducer,
  useRef,
  useState,
  useSyncExternalStore,
} from 'react';

import { Failure, Query, request, toFailure } from '../api';

export interface Reply<T> {
  /** The latest answer. It stays while the next one is on its way. */
  value?: T;
  failure?: Failure;
  loading: boolean;
  /** Asks again. */
  retry: () => void;
}

interface Settled<T> extends Pick<Reply<T>, 'value' | 'failure'> {
  by?: unknown;
  attempt?: number;
}

/** Runs `load` whenever it changes, and abandons the run before it. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>): Reply<T> {
  const [attempt, retry] = useReducer((count: number) => count + 1, 0);
  const [settled, setSettled] = useState<Settled<T>>({});
  useEffect(() => {
    const abort = new AbortController();
    void load(abort.signal)
      .then(
        value => ({ value }),
        (error: unknown) => ({ failure: toFailure(error) }),
      )
      .then(outcome => abort.signal.aborted || setSettled({ by: load, attempt, ...outcome }));
    return () => abort.abort();
  }, [load, attempt]);
  const loading = settled.by !== load || settled.attempt !== attempt;
  return { value: settled.value, failure: loading ? undefined : settled.failure, loading, retry };
}

/** The daemon's answer to a GET. */
export function useReply<T>(route: string, query: Query = {}): Reply<T> {
  const key = JSON.stringify(query);
  return useLoad(
    useCallback(
      signal => request<T>(route, { query: JSON.parse(key) as Query, signal }),
      [route, key],
    ),
  );
}

export interface Size {
  width: number;
  height: number;
}

/** An element's inner size. A hidden tab keeps the size that it had. */
export function useSize(ref: RefObject<HTMLElement>): Size {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ target }]) => {
      if (target.clientWidth > 0) {
        setSize({ width: target.clientWidth, height: target.clientHeight });
      }
    });
    observer.observe(ref.current!);
    return () => observer.disconnect();
  }, [ref]);
  return size;
}

/** Calls `listener` for each emission while the component is shown. */
export function useSignal<T>(signal: ISignal<unknown, T>, listener: (value: T) => void): void {
  const latest = useRef(listener);
  latest.current = listener;
  useLayoutEffect(() => {
    const slot = (_: unknown, value: T): void => latest.current(value);
    signal.connect(slot);
    return () => void signal.disconnect(slot);
  }, [signal]);
}

/** What `read` gives, read again at each emission. Renders only when the value differs. */
export function useWatch<T>(signal: ISignal<unknown, unknown>, read: () => T): T {
  const subscribe = useCallback(
    (notify: () => void) => {
      signal.connect(notify);
      return () => void signal.disconnect(notify);
    },
    [signal],
  );
  return useSyncExternalStore(subscribe, read);
}
