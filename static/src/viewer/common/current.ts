/** Keeps what a view shows true to its reports' files. */

import { ISignal, Signal } from '@lumino/signaling';
import { createContext, useCallback, useContext, useEffect } from 'react';

import { ApiError, fetchReport, isPassing, toFailure, type Report } from '../../api';
import { Reply, useLoad, useSignal } from '../../ui/hooks';
import { useServices } from '../services';

/** A file that changes under each of so many readings is still being written. */
const READINGS_MAX = 4;

/** Emits when the user turns to the view, or opens it again. */
export const ActivatedContext = createContext<ISignal<unknown, void>>(new Signal({}));

/** Whether the files are still those on screen. If not, the view is already loading again. */
export const CurrentContext = createContext<() => Promise<boolean>>(() => Promise.resolve(true));

interface Reading<T> {
  reports: Report[];
  loaded: T;
}

type Load<T> = (signal: AbortSignal) => Promise<T>;

function isSame(one: Report, other: Report): boolean {
  return one.version === other.version && one.file === other.file;
}

function areSame(some: Report[], others: Report[]): boolean {
  return some.every((report, index) => isSame(report, others[index]));
}

/** Runs `load` until no file has changed meanwhile, so that all of its parts are of one version. */
async function read<T>(ids: string[], load: Load<T>, signal: AbortSignal): Promise<Reading<T>> {
  const look = () => Promise.all(ids.map(id => fetchReport(id, signal)));
  let before = await look();
  for (let count = 0; count < READINGS_MAX; count++) {
    const loaded = await load(signal);
    const reports = await look();
    if (areSame(before, reports)) return { reports, loaded };
    before = reports;
  }
  throw new ApiError({
    message: 'A file keeps changing while it is read.',
    reason: 'report_changing',
    hint: 'Wait until it has been written or copied.',
  });
}

/**
 * What `load` gives for the reports `ids`. It runs again when one of their files changes, and there
 * is no value meanwhile.
 */
export function useReports<T>(
  ids: string[],
  load: Load<T>,
): Reply<Reading<T>> & { isCurrent: () => Promise<boolean> } {
  const { live } = useServices();
  const key = ids.join();
  const reply = useLoad(
    useCallback(signal => read(key ? key.split(',') : [], load, signal), [key, load]),
  );
  const { failure, retry } = reply;
  const value = reply.loading ? undefined : reply.value;

  const isCurrent = useCallback(async () => {
    if (!value) return false;
    const same = await Promise.all(value.reports.map(({ id }) => fetchReport(id))).then(
      reports => areSame(value.reports, reports),
      (error: unknown) => {
        if (isPassing(toFailure(error))) throw error;
        return false;
      },
    );
    if (!same) retry();
    return same;
  }, [value, retry]);
  // After an outage, the snapshot brings the next look.
  const look = useCallback(() => void isCurrent().catch(() => {}), [isCurrent]);
  // An event may be older than what is shown, so it is only a reason to look.
  const lookIfTold = useCallback(() => {
    if (value?.reports.some(shown => !isSame(shown, live.reports.get(shown.id) ?? shown))) look();
  }, [value, live, look]);

  useEffect(lookIfTold, [lookIfTold]);
  useSignal(live.event, event => {
    if (event.type === 'snapshot') look();
    if (event.type === 'report' && ids.includes(event.report.id)) lookIfTold();
    if (event.type === 'report_removed' && ids.includes(event.id)) retry();
  });
  useSignal(useContext(ActivatedContext), failure ? retry : look);
  useEffect(() => {
    window.addEventListener('focus', look);
    return () => window.removeEventListener('focus', look);
  }, [look]);
  return { ...reply, value, isCurrent };
}
