/** The flame graph of a range, with its controls and the source of the chosen function. */

import React, { useCallback, useMemo, useState } from 'react';

import { CallTree, request } from '../../api';
import { useLoad } from '../../ui/hooks';
import { Loaded } from '../common/states';
import { formatDuration, formatPercent, percentOf } from '../common/units';
import type { Span } from '../timeline/span';
import { describe, Graph } from './graph';
import { Box, firstChoice, framesTo, layOut } from './layout';
import { FrameListing } from './listing';

/** Narrower boxes could not be told apart or clicked. */
const LEAST_PX = 3;

interface Look {
  bottom_up: boolean;
  native: boolean;
  focus: number[];
}

interface FlameProps {
  /** The report's. */
  route: string;
  range: Span | null;
  search: string;
}

function Controls(props: { look: Look; tree?: CallTree; onChange: (look: Look) => void }) {
  const { look, tree, onChange } = props;
  const toggle = (label: string, key: 'bottom_up' | 'native', title: string, forced?: boolean) => (
    <label title={title}>
      <input
        type="checkbox"
        checked={forced ?? look[key]}
        disabled={forced !== undefined}
        onChange={event => onChange({ ...look, [key]: event.target.checked, focus: [] })}
      />
      {label}
    </label>
  );
  const [title, forced] =
    tree?.has_python === false
      ? ['This report has no Python samples', true]
      : tree?.has_native === false
        ? ['This report has no CPU samples', false]
        : ['Show the compiled code that was sampled at the same time', undefined];
  return (
    <>
      {toggle('Bottom-up', 'bottom_up', 'Start from the innermost functions, above their callers')}
      {toggle('Native frames', 'native', title, forced)}
      {look.focus.length > 0 && (
        <button className="cs-Link" onClick={() => onChange({ ...look, focus: [] })}>
          Show all stacks
        </button>
      )}
    </>
  );
}

function describeMatches({ matched_ns, total_ns }: CallTree): string {
  if (!matched_ns) return matched_ns === null ? '' : 'No match';
  return `Matches: ${formatDuration(matched_ns)} (${formatPercent(percentOf(matched_ns, total_ns))})`;
}

export function Flame({ route, range, search }: FlameProps): JSX.Element {
  const [look, setLook] = useState<Look>({ bottom_up: false, native: false, focus: [] });
  const [chosenKey, setChosenKey] = useState<string>();
  const q = search.trim();
  const reply = useLoad(
    useCallback(
      async signal => {
        const width = Math.ceil(window.innerWidth / LEAST_PX);
        const query = { ...range, ...look, focus: look.focus.join() || null, q: q || null, width };
        const tree = await request<CallTree>(`${route}/stacks`, { query, signal });
        return { tree, look, levels: layOut(tree, look.focus.length) };
      },
      [route, range, look, q],
    ),
  );
  const shown = reply.value;
  const chosen = useMemo(
    () =>
      shown &&
      (shown.levels.flat().find(box => box.key === chosenKey) ??
        firstChoice(shown.levels[0][0], shown.look.bottom_up)),
    [shown, chosenKey],
  );
  const zoom = (box: Box): void => {
    setChosenKey(box.node ? box.key : chosen?.key);
    setLook({ ...look, focus: framesTo(box) });
  };
  return (
    <>
      <div className="cs-strip cs-flame-controls">
        <Controls look={look} tree={shown?.tree} onChange={setLook} />
        <span className="cs-flame-chosen">
          {shown && chosen && shown.tree.total_ns > 0 && describe(chosen, shown.tree.total_ns)}
        </span>
        <span role="status">{shown && describeMatches(shown.tree)}</span>
        {shown && shown.tree.threads > 1 && (
          <span className="cs-muted">Times add up {shown.tree.threads} threads</span>
        )}
      </div>
      <Loaded reply={reply}>
        {({ tree, levels, look: { focus } }) =>
          tree.total_ns === 0 || !chosen ? (
            <p className="cs-empty">No stack of your code was sampled in the chosen range.</p>
          ) : (
            <>
              <Graph
                levels={levels}
                chosen={chosen}
                zoomed={focus.length}
                searching={tree.matched_ns !== null}
                onChoose={box => setChosenKey(box.key)}
                onZoom={zoom}
              />
              {tree.has_python &&
                (chosen.node ? (
                  <FrameListing route={route} frame={chosen.node.frame} range={range} />
                ) : (
                  <div className="cs-beside cs-frame-listing">
                    <p className="cs-muted">Click a function for its source; twice to zoom in.</p>
                  </div>
                ))}
            </>
          )
        }
      </Loaded>
    </>
  );
}
