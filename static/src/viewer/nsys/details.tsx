import { closeIcon } from '@jupyterlab/ui-components';
import React from 'react';

import { IconButton } from '../common/controls';
import { formatDuration, formatMoment } from '../common/units';
import { useWatch } from '../../ui/hooks';
import { fitIcon } from '../timeline/icons';
import type { TimelineModel } from '../timeline/model';
import { lengthOf } from '../timeline/span';
import { EVENT_KINDS } from './kinds';

/** The selected event, and the launch or the GPU work that belongs to it. */
export function Details({ model }: { model: TimelineModel }): JSX.Element | null {
  const event = useWatch(model.changed, () => model.state.selection);
  if (!event) return null;
  const facts = [
    { label: 'Duration', value: formatDuration(lengthOf(event)) },
    { label: 'Start', value: formatMoment(event.start_ns, 1) },
    ...event.details,
    ...(event.name === event.short_name ? [] : [{ label: 'Full name', value: event.name }]),
  ];
  return (
    <aside className="cs-details" aria-label="Selected event" data-event={event.id}>
      <div className="cs-strip">
        <h3>{EVENT_KINDS[event.kind]}</h3>
        <IconButton icon={fitIcon} label="Zoom to the event" onClick={() => model.show(event)} />
        <IconButton icon={closeIcon} label="Close the details" onClick={() => model.deselect()} />
      </div>
      <div className="cs-details-body" tabIndex={0}>
        <p className="cs-name" aria-live="polite">
          {event.short_name}
        </p>
        <dl>
          {event.links.length > 0 && (
            <dt>{event.kind === 'cuda_api' ? 'Launched' : 'Launched by'}</dt>
          )}
          {event.links.map(link => (
            <dd key={link.id}>
              <button className="cs-Link" title={link.name} onClick={() => void model.goTo(link)}>
                {link.short_name}
              </button>
            </dd>
          ))}
          {facts.map(({ label, value }, index) => (
            <React.Fragment key={index}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </React.Fragment>
          ))}
        </dl>
      </div>
    </aside>
  );
}
