import React, { PropsWithChildren, useEffect, useRef } from 'react';

import { IconButton } from '../common/controls';
import { formatDuration } from '../common/units';
import { useSize, useWatch } from '../../ui/hooks';
import { FailureNote } from '../common/states';
import { TimelineCanvas } from './canvas';
import { fitIcon, zoomInIcon, zoomOutIcon } from './icons';
import { Labels } from './labels';
import type { TimelineModel } from './model';
import { RULER_PX } from './rows';
import { Search } from './search';
import { lengthOf } from './span';

const HELP =
  'W and S zoom, A and D pan, 0 shows everything, F zooms to the selection, ' +
  'R makes the view the range of the tables, Escape clears.';

function ViewLength({ model }: { model: TimelineModel }): JSX.Element {
  const text = useWatch(model.changed, () => formatDuration(lengthOf(model.state.view)));
  return <div className="cs-corner">{text} in view</div>;
}

function Plot({ model }: { model: TimelineModel }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const tooltip = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(box);
  const failure = useWatch(model.changed, () => model.state.failure);
  useEffect(() => {
    const drawing = new TimelineCanvas(canvas.current!, tooltip.current!, model);
    return () => drawing.dispose();
  }, [model]);
  useEffect(
    () => model.update({ width_px: width, height_px: Math.max(0, height - RULER_PX) }),
    [model, width, height],
  );
  return (
    <div ref={box} className="cs-plot">
      <canvas ref={canvas} tabIndex={0} role="application" aria-label={`Timeline. ${HELP}`} />
      <div ref={tooltip} className="cs-tooltip" role="tooltip" hidden>
        <strong />
        <span />
      </div>
      {failure && <FailureNote failure={failure} onRetry={() => model.retry()} />}
    </div>
  );
}

/** `children` go into its toolbar. */
export function Timeline({
  model,
  children,
}: PropsWithChildren<{ model: TimelineModel }>): JSX.Element {
  return (
    <section
      className="cs-timeline"
      aria-label="Timeline"
      style={{ '--cs-ruler': `${RULER_PX}px` } as React.CSSProperties}
    >
      <div className="cs-strip">
        <Search model={model} />
        {children}
        <span className="cs-hint" title={HELP}>
          Wheel or W S to zoom · drag or A D to pan · drag the ruler for a range
        </span>
        <IconButton icon={zoomOutIcon} label="Zoom out" onClick={() => model.zoom(2)} />
        <IconButton icon={zoomInIcon} label="Zoom in" onClick={() => model.zoom(0.5)} />
        <IconButton
          icon={fitIcon}
          label="Show everything"
          onClick={() => model.show(model.bounds)}
        />
      </div>
      <ViewLength model={model} />
      <Labels model={model} />
      <Plot model={model} />
    </section>
  );
}
