/** What a view shows in place of its content. */

import React, { ReactNode } from 'react';

import type { Failure } from '../../api';
import type { Reply } from '../../ui/hooks';
import { Prose } from '../../ui/prose';
import { Retry } from '../../ui/retry';
import { formatCount } from './units';

export function Notice({
  title,
  role = 'status',
  children,
}: {
  title: string;
  role?: string;
  children?: ReactNode;
}): JSX.Element {
  return (
    <div className="cs-notice" role={role}>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Failed({
  title,
  failure,
  onRetry,
}: {
  title: string;
  failure: Failure;
  onRetry: () => void;
}): JSX.Element {
  return (
    <Notice title={title} role="alert">
      <p>{failure.message}</p>
      {failure.hint && (
        <p className="cs-muted">
          <Prose text={failure.hint} />
        </p>
      )}
      <Retry failure={failure} onRetry={onRetry} className="jp-mod-styled jp-mod-accept" />
    </Notice>
  );
}

/** A failure of one part of a view. */
export function FailureNote({
  failure,
  onRetry,
}: {
  failure: Failure;
  onRetry: () => unknown;
}): JSX.Element {
  return (
    <p className="cs-failure-note" role="alert">
      {failure.message} <Prose text={failure.hint} /> <Retry failure={failure} onRetry={onRetry} />
    </p>
  );
}

/** Shows a reply's value, faded while the next one loads. */
export function Loaded<T>({
  reply,
  children,
}: {
  reply: Reply<T>;
  children: (value: T) => ReactNode;
}): JSX.Element {
  return (
    <div className="cs-loaded" aria-busy={reply.loading}>
      {reply.failure && <FailureNote failure={reply.failure} onRetry={reply.retry} />}
      {reply.value ? children(reply.value) : reply.loading && <progress aria-label="Loading" />}
    </div>
  );
}

/** Warnings about the recording, folded away. */
export function Notes({ notes }: { notes: string[] }): JSX.Element | null {
  return notes.length === 0 ? null : (
    <details className="cs-notes">
      <summary>{formatCount(notes.length, 'note')} on this recording</summary>
      <ul>
        {notes.map((note, index) => (
          <li key={index}>{note}</li>
        ))}
      </ul>
    </details>
  );
}
