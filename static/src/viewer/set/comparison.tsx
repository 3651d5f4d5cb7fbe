import React, { useCallback } from 'react';

import { Comparison, ReportSet, request } from '../../api';
import { Commands } from '../../commands';
import { compareIcon } from '../../icons';
import { ExportButton } from '../../share/button';
import { useLoad } from '../../ui/hooks';
import { IconButton } from '../common/controls';
import { Failed } from '../common/states';
import { Working } from '../common/working';
import { Changes } from '../compare/changes';
import { Verdict } from '../compare/view';
import { useServices } from '../services';
import { findSet, nameOf, SetPair, SetSource } from './source';

const ROUTE = 'set-comparison';

async function load(sources: SetPair, signal: AbortSignal) {
  const before = await findSet(sources.base, signal);
  const after = await findSet(sources.new, signal);
  const pair = { base: before.id, new: after.id };
  const comparison = await request<Comparison>(ROUTE, { query: pair, signal });
  return { before, after, pair, comparison };
}

interface ComparisonProps {
  sources: SetPair;
  onRefresh: () => void;
}

/** What changed between two jobs. */
export function SetComparison({ sources, onRefresh }: ComparisonProps): JSX.Element {
  const { commands } = useServices();
  const { value, failure } = useLoad(useCallback(signal => load(sources, signal), [sources]));
  if (failure)
    return (
      <Failed title="These jobs could not be compared" failure={failure} onRetry={onRefresh} />
    );
  if (!value) return <Working title="Comparing the jobs" ids={[]} />;

  const link = (label: string, set: ReportSet, source: SetSource) => (
    <>
      <span className="cs-muted">{label}</span>
      <button
        className="cs-Link"
        title={`Open ${nameOf(set)}`}
        onClick={() => void commands.execute(Commands.openSet, source)}
      >
        {nameOf(set)}
      </button>
    </>
  );
  const swapped = { base: sources.new, new: sources.base };
  return (
    <>
      <div className="cs-strip">
        <div className="cs-origin">
          {link('Before', value.before, sources.base)}
          {link('After', value.after, sources.new)}
        </div>
        <ExportButton of={{ ...value.pair, sets: true }} />
        <IconButton
          icon={compareIcon}
          label="Swap before and after"
          text="Swap"
          onClick={() => commands.execute(Commands.compareSets, swapped)}
        />
      </div>
      <Verdict comparison={value.comparison} />
      <Changes route={ROUTE} pair={value.pair} first={value.comparison} />
    </>
  );
}
