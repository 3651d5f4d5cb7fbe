/** `cellsight view`: the viewer as a page of its own, with a row of tabs in JupyterLab's place. */

import { PageConfig, PathExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';
import { CommandRegistry } from '@lumino/commands';

import '../../style/page.css';
import { Live, Report, REPORT_EXTENSIONS, request } from '../api';
import { Commands } from '../commands';
import type { Pair } from '../viewer/compare/pages';
import type { Services } from '../viewer/services';
import { addSetCommands } from '../viewer/set/set-tabs';
import { CompareTab, ReportTab } from '../viewer/widgets';
import { ViewWishes } from '../viewer/wishes';
import { Shell } from './shell';

/** What the command line named, as paths under the server's root. */
interface Shown {
  links: { path: string; folder: boolean }[];
  compare: boolean;
}

function addCommands(services: Services, shell: Shell): void {
  const { commands, wishes } = services;
  commands.addCommand(Commands.openReport, {
    execute: args => {
      const id = args.id as string;
      if (typeof args.view === 'string') wishes.add(id, args.view);
      shell.show(id, () => new ReportTab(services, { id }));
    },
  });
  commands.addCommand(Commands.compare, {
    execute: args => shell.show(JSON.stringify(args), () => new CompareTab(services, args as Pair)),
  });
  addSetCommands(services, () => (args, create) => shell.show(JSON.stringify(args), create));
}

/** Each folder is a job, and so are several Nsight Systems reports together. */
async function openAll({ links }: Shown, services: Services, shell: Shell): Promise<void> {
  const paths = (folder: boolean) => [
    ...new Set(links.filter(link => link.folder === folder).map(link => link.path)),
  ];
  const files = paths(false);
  const nsys = files.filter(path => !REPORT_EXTENSIONS.ncu.some(end => path.endsWith(end)));
  const ranks = nsys.length > 1 ? nsys : [];
  for (const job of [ranks, ...paths(true).map(path => [path])]) {
    if (job.length) await services.commands.execute(Commands.openSet, { paths: job });
  }
  for (const path of files.filter(file => !ranks.includes(file))) openFile(path, services, shell);
  shell.showFirst();
}

function openFile(path: string, services: Services, shell: Shell): void {
  shell.show(path, () => {
    const tab = new ReportTab(services, { path });
    tab.title.label = PathExt.basename(path);
    return tab;
  });
}

async function compare({ links }: Shown, services: Services, shell: Shell): Promise<void> {
  if (links[0].folder) {
    const [base, next] = links.map(({ path }) => ({ paths: [path] }));
    await services.commands.execute(Commands.compareSets, { base, new: next });
    return;
  }
  const ids: string[] = [];
  for (const { path } of links) {
    // A file that is refused gets its own tab, which says why.
    await request<Report>('reports', { method: 'POST', body: { path, wait: false } }).then(
      report => ids.push(report.id),
      () => openFile(path, services, shell),
    );
  }
  if (ids.length === 2)
    await services.commands.execute(Commands.compare, { base: ids[0], new: ids[1] });
}

async function start(): Promise<void> {
  // The login is now in a cookie, and the token should stay out of bookmarks and screenshots.
  history.replaceState(null, '', location.pathname);
  const live = new Live(ServerConnection.makeSettings());
  live.connect();
  const services: Services = {
    commands: new CommandRegistry(),
    live,
    wishes: new ViewWishes(),
    languages: null,
    revealCell: null,
    readOnly: true,
  };
  const shell = new Shell();
  addCommands(services, shell);
  const shown = JSON.parse(PageConfig.getOption('cellsight')) as Shown;
  await (shown.compare ? compare : openAll)(shown, services, shell);
  shell.keepOpenTabs();
}

void start();
