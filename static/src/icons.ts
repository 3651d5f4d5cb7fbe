/** Cellsight's icons. The jp-icon3 class takes the theme's colour. */
import { LabIcon } from '@jupyterlab/ui-components';

import type { Tool } from './api';

/** An icon of one path on a 24 by 24 grid. */
export function icon(name: string, path: string): LabIcon {
  return new LabIcon({
    name: `cellsight:${name}`,
    svgstr:
      '<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">' +
      `<path class="jp-icon3 jp-icon-selectable" fill="#616161" fill-rule="evenodd" d="${path}"/></svg>`,
  });
}

const DIAL =
  'M9 1h6v2H9zM12 4a9.5 9.5 0 1 0 0 19 9.5 9.5 0 0 0 0-19zm0 2a7.5 7.5 0 1 1 0 15 7.5 7.5 0 0 1 0-15z';

/** A stopwatch around a play sign. */
export const profileIcon = icon('profile', `${DIAL}M9.5 9v9l7-4.5z`);
/** A stopwatch around a stop sign. */
export const stopCaptureIcon = icon('stop', `${DIAL}M8.5 10h7v7h-7z`);
/** A stopwatch, struck through. */
export const disableIcon = icon('disable', `${DIAL}M7.4 7.5l10.6 10.6-1.4 1.4L6 8.9z`);
/** Lanes of a timeline. */
const timelineIcon = icon(
  'timeline',
  'M2 4h20v4H2zM2 10h8v4H2zM12 10h10v4H12zM5 16h5v4H5zM14 16h5v4h-5z',
);
/** A chip. */
const chipIcon = icon(
  'chip',
  'M5 5h3V2h2v3h4V2h2v3h3v3h3v2h-3v4h3v2h-3v3h-3v3h-2v-3h-4v3H8v-3H5v-3H2v-2h3v-4H2V8h3zM7 7v10h10V7zM9.5 9.5h5v5h-5z',
);
/** A long bar and a short one. */
export const compareIcon = icon('compare', 'M2 3h2v18H2zM6 6h16v5H6zM6 13h9v5H6z');
/** A pulse. */
export const doctorIcon = icon(
  'doctor',
  'M1 11h5.3L9.5 2.5l5.2 13.8 2.1-5.3H23v2h-4.8l-3.5 8.7L9.5 8.2 7.7 13H1z',
);
/** A monitor. */
export const guiIcon = icon('gui', 'M2 3h20v15h-8v2h3v2H7v-2h3v-2H2zM4 5v11h16V5z');
/** A drawing pin. */
export const pinIcon = icon('pin', 'M7 2h10v2h-1v7l3 3v2h-6v6h-2v-6H5v-2l3-3V4H7z');
export const trashIcon = icon('trash', 'M9 3h6l1 1h3v2H5V4h3zM6 7h12v14H6z');

export const TOOL_ICONS: Record<Tool, LabIcon> = { nsys: timelineIcon, ncu: chipIcon };
