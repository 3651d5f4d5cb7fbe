import React from 'react';

import type { Advice, LaunchDetails } from '../../api';
import { formatPercent } from '../common/units';
import { Roofline } from './roofline';

const KINDS = { optimization: 'Advice', warning: 'Warning', info: 'Note', error: 'Failed' };
const SCOPES = {
  global: "ncu's estimate of the share of the launch's time that could be saved",
  local: "ncu's estimate for one hardware unit; the launch as a whole may gain less",
};

function AdviceItem({ advice, open }: { advice: Advice; open: boolean }): JSX.Element {
  const { speedup_percent, speedup_scope, kind } = advice;
  return (
    <li>
      <details open={open}>
        <summary>
          <span
            className="cs-cost"
            data-plain={speedup_percent === null || advice.overruled}
            title={speedup_scope ? SCOPES[speedup_scope] : undefined}
          >
            {speedup_percent === null ? KINDS[kind] : formatPercent(speedup_percent)}
          </span>
          <strong>{advice.title}</strong>
          <span className="cs-muted">
            {speedup_scope === 'local' && <em>local </em>}
            {advice.overruled && <em>not what bounds it </em>}
            <span className="cs-wide-only">{advice.section}</span>
          </span>
        </summary>
        <p>{advice.message}</p>
      </details>
    </li>
  );
}

/** ncu's advice, ranked, beside the roofline. */
export function Analysis({
  launch: { id, advice, bound, roofline, sections },
}: {
  launch: LaunchDetails;
}): JSX.Element {
  const askedForRoofline = sections.some(({ name }) => /Roofline|Source Counters/.test(name));
  const first = advice.find(item => !item.overruled);
  return (
    <div className="cs-analysis">
      <section aria-label="Advice">
        <h3>Advice, by estimated speed-up</h3>
        <p className="cs-bound">{bound}</p>
        <ol key={id} className="cs-advice">
          {advice.map((item, index) => (
            <AdviceItem key={index} advice={item} open={item === first} />
          ))}
        </ol>
        {advice.length === 0 && <p className="cs-empty">ncu has no advice on what was recorded.</p>}
      </section>
      <section aria-label="Roofline">
        <h3>Roofline</h3>
        {roofline?.peaks.length && roofline.bandwidths.length ? (
          <Roofline data={roofline} />
        ) : (
          <p className="cs-empty">
            This launch has no roofline data.
            {!askedForRoofline && (
              <>
                {' '}
                It comes with <code>--set roofline</code>.
              </>
            )}
          </p>
        )}
      </section>
    </div>
  );
}
