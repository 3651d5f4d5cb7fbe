import type { CommandRegistry } from '@lumino/commands';
import type { ReadonlyPartialJSONObject as Args } from '@lumino/coreutils';
import React from 'react';

import type { ReportSet } from '../../api';
import { Commands } from '../../commands';
import { compareIcon, icon } from '../../icons';
import type { Services } from '../services';
import { ViewerTab } from '../widgets';
import { SetComparison } from './comparison';
import { nameOf, OpenSets, SetPair, SetSource } from './source';
import { SetView } from './view';

/** Bars that end at one line. */
export const jobIcon = icon('job', 'M2 4h10v4H2zM2 10h17v4H2zM2 16h8v4H2zM20 2h2v20h-2z');

class SetTab extends ViewerTab {
  constructor(
    services: Services,
    private readonly source: SetSource,
    private readonly others: OpenSets,
  ) {
    super(services);
    this.title.icon = jobIcon;
    this.title.label = 'Job';
  }

  protected view(): JSX.Element {
    const { source, others } = this;
    return <SetView {...{ source, others }} onFound={this.name} onRefresh={this.refresh} />;
  }

  private readonly name = (set: ReportSet): void => {
    this.title.label = nameOf(set);
  };
}

class SetComparisonTab extends ViewerTab {
  constructor(
    services: Services,
    private readonly sources: SetPair,
  ) {
    super(services);
    this.title.icon = compareIcon;
    this.title.label = 'Comparison of jobs';
  }

  protected view(): JSX.Element {
    return <SetComparison sources={this.sources} onRefresh={this.refresh} />;
  }
}

/** For a command, the function that shows its one tab for `args`, in whatever holds the tabs. */
export type OpenerFor = (command: string) => (args: Args, create: () => ViewerTab) => unknown;

export function addSetCommands(services: Services, openerFor: OpenerFor): void {
  const others = new OpenSets();
  const add = (id: string, label: string, create: (args: Args) => ViewerTab): void => {
    const open = openerFor(id);
    const execute: CommandRegistry.CommandFunc<unknown> = args => open(args, () => create(args));
    services.commands.addCommand(id, { label, execute });
  };
  add(Commands.openSet, 'Open Job', args => new SetTab(services, args as SetSource, others));
  add(
    Commands.compareSets,
    'Compare Jobs',
    args => new SetComparisonTab(services, args as SetPair),
  );
}
