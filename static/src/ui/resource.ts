import { useCallback, useEffect, useState } from 'react';

import { toFailure, type Failure } from '../api';

export interface Resource<T> {
  /** While loading, neither is set. */
  value?: T;
  failure?: Failure;
  reload: () => void;
}

/** What `load` gives. It is called again on `reload`, and whenever its identity changes. */
export function useResource<T>(load: () => Promise<T>): Resource<T> {
  const [outcome, setOutcome] = useState<{ value?: T; failure?: Failure }>({});
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    let current = true;
    setOutcome({});
    load().then(
      value => current && setOutcome({ value }),
      error => current && setOutcome({ failure: toFailure(error) }),
    );
    return () => void (current = false);
  }, [load, attempt]);
  return { ...outcome, reload: useCallback(() => setAttempt(count => count + 1), []) };
}
