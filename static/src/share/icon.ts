import { icon } from '../icons';

/** An arrow that leaves a tray. */
export const exportIcon = icon(
  'export',
  'M12 2l5 5-1.4 1.4L13 5.8V16h-2V5.8L8.4 8.4 7 7zM4 11h4v2H6v7h12v-7h-2v-2h4v11H4z',
);
