import type { IEditorLanguageRegistry } from '@jupyterlab/codemirror';
import type { CommandRegistry } from '@lumino/commands';
import { createContext, useContext } from 'react';

import type { Live, Report } from '../api';
import type { ViewWishes } from './wishes';

/** What the views need of the application. */
export interface Services {
  commands: CommandRegistry;
  live: Live;
  wishes: ViewWishes;
  languages: IEditorLanguageRegistry | null;
  /** Null where there are no notebooks. */
  revealCell: ((report: Report) => void) | null;
  /** Whether the list of reports cannot be changed from here. */
  readOnly: boolean;
}

export const ServicesContext = createContext<Services | null>(null);

export function useServices(): Services {
  return useContext(ServicesContext)!;
}
