import { icon } from '../../icons';

export const zoomInIcon = icon('zoom-in', 'M11 5h2v6h6v2h-6v6h-2v-6H5v-2h6z');
export const zoomOutIcon = icon('zoom-out', 'M5 11h14v2H5z');
export const fitIcon = icon('fit', 'M1 5h2v14H1zM21 5h2v14h-2zM4 12l5-4v3h6V8l5 4-5 4v-3H9v3z');
