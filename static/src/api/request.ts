/** The one way to the daemon's REST API. */
import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

import type { Failure } from './types';

export const API_PATH = 'cellsight/v1';

export type Query = Record<string, string | number | boolean | null | undefined>;

export interface RequestOptions {
  method?: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  /** Null and undefined values are left out. */
  query?: Query;
  body?: object;
  /** An aborted request rejects with the signal's reason, not with an ApiError. */
  signal?: AbortSignal;
  /** Lets the request outlive the page. */
  keepalive?: boolean;
}

const UNREACHABLE: Failure = {
  message: 'The Jupyter server did not answer.',
  reason: 'unreachable',
  hint: 'Check that it is running and that you are online.',
};
const LOGIN_HINT = 'Reload the page to log in again.';

export class ApiError extends Error implements Failure {
  readonly reason: string;
  readonly hint: string;

  /** `status` is HTTP's, or 0 if no answer came. */
  constructor(
    failure: Failure,
    readonly status = 0,
  ) {
    super(failure.message);
    this.reason = failure.reason;
    this.hint = failure.hint ?? '';
  }
}

/** Anything that was thrown, in a form fit to show. */
export function toFailure(error: unknown): Failure {
  if (error instanceof ApiError) {
    return { message: error.message, reason: error.reason, hint: error.hint };
  }
  return { message: error instanceof Error ? error.message : String(error), reason: 'unexpected' };
}

/** Calls `route` ("reports/ID/summary") and gives its JSON; undefined for a 204. */
export async function request<T>(route: string, options: RequestOptions = {}): Promise<T> {
  const response = await requestRaw(route, options);
  if (response.status === 204) return undefined as T;
  return JSON.parse(await response.text().catch(() => failUnanswered(options.signal))) as T;
}

/** Like `request`, for a reply that is not JSON. */
export async function requestRaw(route: string, options: RequestOptions = {}): Promise<Response> {
  const { method = 'GET', query = {}, body, signal, keepalive } = options;
  const settings = ServerConnection.makeSettings();
  const url = URLExt.join(settings.baseUrl, API_PATH, URLExt.encodeParts(route)) + search(query);
  const init = { method, signal, keepalive, body: body && JSON.stringify(body) };
  const response = await ServerConnection.makeRequest(url, init, settings).catch(() =>
    failUnanswered(signal),
  );
  if (!response.ok) throw new ApiError(await readFailure(response), response.status);
  return response;
}

function failUnanswered(signal?: AbortSignal): never {
  signal?.throwIfAborted();
  throw new ApiError(UNREACHABLE);
}

function search(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value != null);
  const text = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  return text && `?${text}`;
}

/** The daemon's own error, or one for an answer that came from Jupyter or a proxy instead. */
async function readFailure(response: Response): Promise<Failure> {
  const body = (await response.json().catch(() => null)) as Partial<Failure> | null;
  // The server's own hint is for programs, which send a token.
  if (body?.message && body.hint?.includes('Authorization:'))
    return { ...(body as Failure), hint: LOGIN_HINT };
  if (body?.message && body.reason) return body as Failure;
  if (response.status === 502 || response.status === 503) return UNREACHABLE;
  if (response.status === 404) {
    return {
      message: "Cellsight's server extension is not running.",
      reason: 'no_server_extension',
      hint: 'Restart Jupyter, and check that "jupyter server extension list" shows cellsight.',
    };
  }
  return {
    message: body?.message ?? `The server answered ${response.status} ${response.statusText}.`,
    reason: 'http_error',
    hint: response.status === 403 ? LOGIN_HINT : "See Jupyter's log.",
  };
}
