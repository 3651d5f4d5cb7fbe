import React, { useEffect, useRef } from 'react';

import { isPassing, whenReachable, type Failure } from '../api';

interface RetryProps {
  failure: Failure;
  onRetry: () => unknown;
  className?: string;
}

/** "Try again", which presses itself when the server is back after an outage. */
export function Retry({ failure, onRetry, className = 'cs-Link' }: RetryProps): JSX.Element {
  const latest = useRef(onRetry);
  latest.current = onRetry;
  useEffect(
    () => (isPassing(failure) ? whenReachable(() => void latest.current()) : undefined),
    [failure],
  );
  return (
    <button className={className} onClick={() => void onRetry()}>
      Try again
    </button>
  );
}
