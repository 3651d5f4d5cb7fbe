/** Command ids. Saved notebooks and users' shortcuts name them, so they do not change. */
export const Commands = {
  /** {tool} */
  enable: 'cellsight:enable',
  disable: 'cellsight:disable',
  /** {ask?}: with `ask`, asks for this capture's flags first. */
  profile: 'cellsight:profile-cells',
  stop: 'cellsight:stop',
  showReports: 'cellsight:show-reports',
  settings: 'cellsight:settings',
  doctor: 'cellsight:doctor',
  /** {id, view?}: `view` is "flame", or the name of a table. */
  openReport: 'cellsight:open-report',
  /** {base, new} */
  compare: 'cellsight:compare',
  /** {paths} or {ids} */
  openSet: 'cellsight:open-set',
  /** {base, new}, each as for `openSet` */
  compareSets: 'cellsight:compare-sets',
  /** {id} */
  openGui: 'cellsight:open-gui',
  /** {id}, {set} or {base, new} */
  exportReport: 'cellsight:export-report',
  /** {id} */
  download: 'cellsight:download-report',
  /** {id, pinned?} */
  pin: 'cellsight:pin-baseline',
} as const;

export const PALETTE_CATEGORY = 'NVIDIA Nsight';
