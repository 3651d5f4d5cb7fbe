/**
 * The report viewer. report.tsx opens a report and hands it to nsys/ or ncu/; timeline/ is the
 * canvas, compare/ the comparison, set/ the ranks of one job, and common/ what they share.
 */

import { ILayoutRestorer, JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, MainAreaWidget, WidgetTracker } from '@jupyterlab/apputils';
import { IEditorLanguageRegistry } from '@jupyterlab/codemirror';
import { refreshIcon } from '@jupyterlab/ui-components';
import type { ReadonlyPartialJSONObject } from '@lumino/coreutils';

import { fetchReport, ILive, Live, toFailure } from '../api';
import { Commands, PALETTE_CATEGORY } from '../commands';
import { revealCell } from '../notebook/reveal';
import { hasTabs, showInMainArea } from '../ui/main-area';
import { FACTORY, registerDocuments, ReportDocument } from './documents';
import type { Services } from './services';
import { addSetCommands } from './set/set-tabs';
import { CompareTab, HANDLE_CLASS, ReportTab, ViewerTab } from './widgets';
import { ViewWishes } from './wishes';

const REFRESH = 'cellsight:refresh-tab';
const RESTORE = 'cellsight:restore-document';

export type Opener = (
  args: ReadonlyPartialJSONObject,
  create: () => ViewerTab,
) => Promise<MainAreaWidget>;

/** Opens tabs that are no documents: one for each `args`, and again by `command` after a reload. */
function openerFor(
  app: JupyterFrontEnd,
  restorer: ILayoutRestorer | null,
  command: string,
): Opener {
  const tracker = new WidgetTracker<MainAreaWidget>({ namespace: command.replace(':', '-') });
  const argsOf = new WeakMap<MainAreaWidget, ReadonlyPartialJSONObject>();
  void restorer?.restore(tracker, {
    command,
    args: widget => argsOf.get(widget)!,
    name: widget => widget.id,
  });
  return async (args, create) => {
    const parts = Object.values(args).map(each =>
      typeof each === 'string' ? each : JSON.stringify(each),
    );
    const id = [tracker.namespace, ...parts.map(encodeURIComponent)].join('-');
    let widget = tracker.find(other => other.id === id);
    if (!widget) {
      widget = new MainAreaWidget({ content: create() });
      widget.id = id;
      widget.toolbar.hide();
      widget.title.className += ` ${HANDLE_CLASS}`;
      argsOf.set(widget, args);
    }
    showInMainArea(app, widget);
    if (!tracker.has(widget)) await tracker.add(widget);
    return widget;
  };
}

function addOpenCommands(
  app: JupyterFrontEnd,
  services: Services,
  restorer: ILayoutRestorer | null,
): void {
  const openReport = openerFor(app, restorer, Commands.openReport);
  const openComparison = openerFor(app, restorer, Commands.compare);
  app.commands.addCommand(Commands.openReport, {
    label: 'Open Report',
    execute: async args => {
      const id = args.id as string;
      if (typeof args.view === 'string') services.wishes.add(id, args.view);
      // The tab asks again, and shows what went wrong.
      const report = await fetchReport(id).catch(() => null);
      const path = hasTabs(app) && report?.state === 'ready' && report.path;
      if (
        path &&
        (await app.serviceManager.contents.get(path, { content: false }).catch(() => null))
      ) {
        return app.commands.execute('docmanager:open', {
          path,
          factory: FACTORY,
        }) as Promise<unknown>;
      }
      return openReport({ id }, () => new ReportTab(services, { id }));
    },
  });
  app.commands.addCommand(Commands.compare, {
    label: 'Compare Reports',
    execute: args => {
      const pair = { base: args.base as string, new: args.new as string };
      return openComparison(pair, () => new CompareTab(services, pair));
    },
  });
}

/** Opens documents again after a reload, but for those whose reports were deleted meanwhile. */
function restoreDocuments(
  app: JupyterFrontEnd,
  restorer: ILayoutRestorer,
  documents: WidgetTracker<ReportDocument>,
): void {
  app.commands.addCommand(RESTORE, {
    label: 'Restore Report',
    execute: async ({ path, id }) => {
      const failure = typeof id === 'string' && (await fetchReport(id).then(() => null, toFailure));
      if (failure && failure.reason === 'report_not_found') throw new Error(failure.message);
      return app.commands.execute('docmanager:open', {
        path,
        factory: FACTORY,
      }) as Promise<unknown>;
    },
  });
  void restorer.restore(documents, {
    command: RESTORE,
    args: widget => ({ path: widget.context.path, id: widget.content.reports.at(0)?.id }),
    name: widget => widget.context.path,
  });
}

/** Refresh Tab acts on the tab whose context menu is open, or else on the current one. */
function addRefreshCommand(app: JupyterFrontEnd, palette: ICommandPalette | null): void {
  const tabFor = (args: ReadonlyPartialJSONObject): ViewerTab | null => {
    const id = args.fromMenu
      ? app.contextMenuHitTest(node => !!node.dataset.id)?.dataset.id
      : app.shell.currentWidget?.id;
    const widget = [...app.shell.widgets('main')].find(other => other.id === id);
    return widget instanceof MainAreaWidget && widget.content instanceof ViewerTab
      ? widget.content
      : null;
  };
  app.commands.addCommand(REFRESH, {
    label: 'Refresh Tab',
    caption: 'Read the report again',
    icon: args => (args.fromMenu ? refreshIcon : undefined),
    isEnabled: args => tabFor(args) !== null,
    execute: args => tabFor(args)?.refresh(),
  });
  app.contextMenu.addItem({
    command: REFRESH,
    args: { fromMenu: true },
    selector: `.lm-TabBar-tab.${HANDLE_CLASS}`,
    rank: 0,
  });
  palette?.addItem({ command: REFRESH, category: PALETTE_CATEGORY });
}

const viewer: JupyterFrontEndPlugin<void> = {
  id: 'cellsight:viewer',
  description: 'Shows and compares Nsight reports.',
  autoStart: true,
  requires: [ILive],
  optional: [ILayoutRestorer, ICommandPalette, IEditorLanguageRegistry],
  activate: (
    app,
    live: Live,
    restorer: ILayoutRestorer | null,
    palette: ICommandPalette | null,
    languages: IEditorLanguageRegistry | null,
  ) => {
    const services: Services = {
      commands: app.commands,
      live,
      languages,
      wishes: new ViewWishes(),
      revealCell: report => void revealCell(app.commands, report),
      readOnly: false,
    };
    const documents = new WidgetTracker<ReportDocument>({ namespace: 'cellsight-documents' });
    registerDocuments(app.docRegistry, services).widgetCreated.connect((_, widget) => {
      widget.title.className += ` ${HANDLE_CLASS}`;
      widget.context.pathChanged.connect(() => void documents.save(widget));
      widget.content.found.connect(() => void documents.save(widget));
      void documents.add(widget);
    });
    if (restorer) restoreDocuments(app, restorer, documents);
    addOpenCommands(app, services, restorer);
    addSetCommands(services, command => openerFor(app, restorer, command));
    addRefreshCommand(app, palette);
  },
};

export default [viewer];
