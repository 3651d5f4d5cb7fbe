/** The NVIDIA Nsight menu, and the same commands in the palette. */
import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { IMainMenu } from '@jupyterlab/mainmenu';
import { MenuSvg } from '@jupyterlab/ui-components';
import type { Menu } from '@lumino/widgets';

import { Commands, PALETTE_CATEGORY } from './commands';

/** Between Kernel and Tabs. */
const MENU_RANK = 100;

const ITEMS: Menu.IItemOptions[] = [
  { command: Commands.enable, args: { tool: 'nsys' } },
  { command: Commands.enable, args: { tool: 'ncu' } },
  { command: Commands.disable },
  { type: 'separator' },
  { command: Commands.profile, args: { ask: true } },
  { command: Commands.stop },
  { type: 'separator' },
  { command: Commands.showReports },
  { command: Commands.doctor },
  { command: Commands.settings },
];

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'cellsight:menu',
  description: 'Adds the NVIDIA Nsight menu and palette commands.',
  optional: [IMainMenu, ICommandPalette],
  autoStart: true,
  activate: (app, mainMenu: IMainMenu | null, palette: ICommandPalette | null) => {
    const menu = new MenuSvg({ commands: app.commands });
    menu.id = 'cs-menu';
    menu.title.label = PALETTE_CATEGORY;
    for (const item of ITEMS) {
      menu.addItem(item);
      const { command, args } = item;
      if (command) palette?.addItem({ command, args, category: PALETTE_CATEGORY });
    }
    mainMenu?.addMenu(menu, true, { rank: MENU_RANK });
  },
};
export default plugin;
