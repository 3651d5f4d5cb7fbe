/** Profiling in notebooks: the commands, the toolbar button and the results under cells. */
import type { JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { IToolbarWidgetRegistry, Notification } from '@jupyterlab/apputils';
import { INotebookTracker, type NotebookPanel } from '@jupyterlab/notebook';
import type { CommandRegistry } from '@lumino/commands';
import type { ReadonlyPartialJSONObject as Args } from '@lumino/coreutils';

import { ApiError, ILive, toFailure, TOOL_NAMES } from '../api';
import type { Failure, Kernel, Live, Tool } from '../api';
import { Commands } from '../commands';
import { disableIcon, profileIcon, stopCaptureIcon, TOOL_ICONS } from '../icons';
import { notifyFailure, showFailure } from '../ui/failure';
import { formatWords } from '../ui/format';
import { Captures, selectedCode } from './capture';
import { disable, enable } from './enable';
import { askFlags } from './flags';
import { connectionOf, kernelOf, stopCapture } from './kernel';
import { CellResults } from './results';
import { createToolbarItem } from './toolbar';

const CAPTURE_EXAMPLES: Record<Tool, string> = {
  nsys: '--stats=true -o baseline',
  ncu: '--kernel-name regex:gemm -o baseline',
};

interface NotebookCommand extends Pick<CommandRegistry.ICommandOptions, 'label' | 'icon'> {
  /** The title of the dialog that shows a failure. */
  failure: string;
  enabled: (kernel: Kernel | undefined) => boolean;
  run: (panel: NotebookPanel, args: Args) => Promise<void>;
}

class Profiling {
  private readonly captures = new WeakMap<NotebookPanel, Captures>();
  /** What was last typed for a capture, by kernel and tool. */
  private readonly lastFlags = new Map<string, string>();

  constructor(
    private readonly app: JupyterFrontEnd,
    private readonly notebooks: INotebookTracker,
    private readonly live: Live,
  ) {}

  adopt(panel: NotebookPanel): void {
    const captures = new Captures(panel, new CellResults(panel, this.live));
    this.captures.set(panel, captures);
    panel.sessionContext.ready
      .then(() => captures.resume())
      .catch(error => notifyFailure('Could not stop the capture', toFailure(error)));
  }

  addCommands(): void {
    const { live } = this;
    const toolOf = (args: Args): Tool => (args.tool === 'ncu' ? 'ncu' : 'nsys');
    const mayRestart = (kernel?: Kernel) => kernel?.state !== 'collecting';
    this.add(Commands.enable, {
      label: args => `Profiling with ${TOOL_NAMES[toolOf(args)]}…`,
      icon: args => TOOL_ICONS[toolOf(args)],
      failure: 'Could not enable profiling',
      enabled: mayRestart,
      run: (panel, args) => enable(panel, live, toolOf(args)),
    });
    this.add(Commands.disable, {
      label: 'Disable profiling…',
      icon: disableIcon,
      failure: 'Could not disable profiling',
      enabled: kernel => !!(kernel?.tool ?? kernel?.next) && mayRestart(kernel),
      run: panel => disable(panel, live),
    });
    this.add(Commands.profile, {
      label: args => `Run and profile selected cells${args.ask ? '…' : ''}`,
      icon: profileIcon,
      failure: 'Could not profile the cells',
      enabled: kernel => !!kernel?.tool,
      run: (panel, args) => this.profile(panel, !!args.ask),
    });
    this.add(Commands.stop, {
      label: 'Stop recording',
      icon: stopCaptureIcon,
      failure: 'Could not stop the capture',
      enabled: kernel => kernel?.state === 'collecting',
      run: panel => {
        const { id, report_id } = kernelOf(panel, live)!;
        return stopCapture(id, report_id);
      },
    });
  }

  /** The command acts on the notebook whose widget id is `notebook`, else on the current one. */
  private add(id: string, { label, icon, failure, enabled, run }: NotebookCommand): void {
    const target = (args: Args) => {
      const wanted = args.notebook ?? this.app.shell.currentWidget?.id;
      const panel = this.notebooks.find(each => each.id === wanted) ?? null;
      return connectionOf(panel) && enabled(kernelOf(panel, this.live)) ? panel : null;
    };
    this.app.commands.addCommand(id, {
      label,
      icon,
      isEnabled: args => target(args) !== null,
      execute: async args => {
        const panel = target(args);
        if (panel) await run(panel, args).catch(error => showFailure(failure, error));
      },
    });
  }

  private async profile(panel: NotebookPanel, ask: boolean): Promise<void> {
    if (selectedCode(panel.content).length === 0) {
      Notification.info('Select a code cell to profile.', { autoClose: 5000 });
      return;
    }
    const captures = this.captures.get(panel)!;
    if (!ask) return captures.profile();

    const kernel = kernelOf(panel, this.live)!;
    const tool = kernel.tool!;
    const key = `${kernel.id} ${tool}`;
    let failure: Failure | undefined;
    for (;;) {
      const flags = await askFlags({
        title: `Run and profile with ${TOOL_NAMES[tool]}`,
        tool,
        flags: this.lastFlags.get(key) ?? formatWords(kernel.capture_args ?? []),
        example: CAPTURE_EXAMPLES[tool],
        help:
          'For this capture only, on top of the flags given when profiling was enabled. ' +
          '--repeat 10 runs the cells ten times, to learn how much their time varies.',
        accept: 'Profile',
        failure,
      });
      if (flags === null) return;
      this.lastFlags.set(key, flags);
      try {
        return await captures.profile(flags);
      } catch (error) {
        if (!(error instanceof ApiError && error.status === 400)) throw error;
        failure = error;
      }
    }
  }
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'cellsight:notebook',
  description: 'Profiles notebook cells.',
  requires: [ILive, INotebookTracker, IToolbarWidgetRegistry],
  autoStart: true,
  activate: (app, live: Live, notebooks: INotebookTracker, toolbars: IToolbarWidgetRegistry) => {
    const profiling = new Profiling(app, notebooks, live);
    profiling.addCommands();
    notebooks.forEach(panel => profiling.adopt(panel));
    notebooks.widgetAdded.connect((_, panel) => profiling.adopt(panel));
    toolbars.addFactory<NotebookPanel>('Notebook', 'cellsight', panel =>
      createToolbarItem({ panel, live, commands: app.commands }),
    );
  },
};
export default plugin;
