/**
 * Keeps cells in the order in which they were asked for.
 *
 * A capture has to start before its cells go to the kernel, and a cell that is run meanwhile would
 * overtake them. JupyterLab has no hook that can delay a cell (docs/architecture.md), so
 * `CodeCell.execute` is wrapped for as long as a capture waits for its turn.
 */
import type { ISessionContext } from '@jupyterlab/apputils';
import { CodeCell, type Cell } from '@jupyterlab/cells';
import { PromiseDelegate } from '@lumino/coreutils';
import { Signal } from '@lumino/signaling';

import { ENDED } from './kernel';

type Execute = typeof CodeCell.execute;

/** Each session's newest place, while cells have to wait for it. */
const lastPlaces = new WeakMap<ISessionContext, Place>();
/** The cells that a place is sending at this moment, each with what to call as it goes. */
const admitted = new WeakMap<Cell, () => void>();

/** A capture's place in line. Cells that are run after it was taken wait behind it. */
export class Place {
  private readonly outcome = new PromiseDelegate<boolean>();
  /** Resolves when the cells behind it need wait no longer: to false if they are cancelled. */
  readonly passed = this.outcome.promise;
  /** The same, of the place before it. */
  readonly ahead: Promise<boolean>;
  /** False once its cells were sent, or it was given up. */
  waiting = true;

  constructor(
    private readonly session: ISessionContext,
    private readonly onLeave: () => void,
  ) {
    this.ahead = lastPlaces.get(session)?.passed ?? Promise.resolve(true);
    lastPlaces.set(session, this);
    hold();
    void this.passed.then(() => {
      if (lastPlaces.get(session) === this) lastPlaces.delete(session);
      release();
    });
    session.statusChanged.connect((_, status) => ENDED.includes(status) && this.fail(), this);
    session.kernelChanged.connect(() => this.fail(), this);
  }

  /**
   * Calls `run`, which runs `cells`, so many times or until it fails. Those behind follow once all
   * of the last run's cells are with the kernel.
   */
  async send(cells: Cell[], run: () => Promise<boolean>, times: number): Promise<void> {
    for (let left = times; left > 0 && this.waiting; left--) {
      const unsent = new Set(cells.filter(cell => cell instanceof CodeCell));
      for (const cell of unsent) {
        admitted.set(cell, () => {
          admitted.delete(cell);
          unsent.delete(cell);
          if (unsent.size === 0 && left === 1) this.leave(true);
        });
      }
      try {
        // Another extension may run cells without `CodeCell.execute`.
        const succeeded = await run();
        if (!succeeded || left === 1) this.leave(succeeded);
      } finally {
        unsent.forEach(cell => admitted.delete(cell));
      }
    }
  }

  /** Gives the place up. The cells behind it go on as if it had not been taken. */
  withdraw(): void {
    this.leave(true);
  }

  /** Cancels the cells that still wait behind it, as a failed cell does. */
  fail(): void {
    this.leave(false);
  }

  private leave(proceed: boolean): void {
    if (!this.waiting) return;
    this.waiting = false;
    Signal.disconnectBetween(this.session, this);
    void this.ahead.then(ahead => this.outcome.resolve(ahead && proceed));
    this.onLeave();
  }
}

/** How many places make cells wait, and the wrapper that does it while there are any. */
let holds = 0;
let wrapping: { execute: Execute; wrapper: Execute } | undefined;

function hold(): void {
  holds++;
  if (wrapping) return;
  const { execute } = CodeCell;
  const wrapper: Execute = (...args) => {
    const [cell, session] = args;
    const onSent = admitted.get(cell);
    const place = lastPlaces.get(session);
    if (place && !onSent) return executeBehind(place, execute, args);
    onSent?.();
    return execute(...args);
  };
  CodeCell.execute = wrapper;
  wrapping = { execute, wrapper };
}

function release(): void {
  // If another extension has wrapped ours meanwhile, ours stays, and lets every cell through.
  if (--holds > 0 || CodeCell.execute !== wrapping?.wrapper) return;
  CodeCell.execute = wrapping.execute;
  wrapping = undefined;
}

/** As in the kernel's own queue, the code that was asked for runs, whatever befalls its cell. */
async function executeBehind(
  place: Place,
  execute: Execute,
  args: Parameters<Execute>,
): ReturnType<Execute> {
  const [cell, session] = args;
  const { sharedModel } = cell.model;
  const code = sharedModel.getSource();
  cell.setPrompt('*');
  const proceed = await place.passed;
  if (!cell.isDisposed) cell.setPrompt(`${cell.model.executionCount ?? ''}`);
  // JupyterLab knows a cell that was not run by this first word.
  if (!proceed) throw new Error('Canceled behind a capture');
  if (cell.isDisposed) return session.session?.kernel?.requestExecute({ code }).done;
  if (sharedModel.getSource() === code) return execute(...args);

  // `execute` takes no code: it reads the cell's, before it first waits.
  sharedModel.getSource = () => code;
  try {
    return execute(...args);
  } finally {
    Reflect.deleteProperty(sharedModel, 'getSource');
  }
}
