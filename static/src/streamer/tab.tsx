/** The tab that shows NVIDIA's GUI, and what comes before it or in its place. */
import { Clipboard } from '@jupyterlab/apputils';
import { Button, ReactWidget } from '@jupyterlab/ui-components';
import type { Message } from '@lumino/messaging';
import React from 'react';

import type { Streamer } from '../api';
import { guiIcon } from '../icons';
import { FailureView } from '../ui/failure';
import type { GuiSession } from './session';

export const TAB_TYPE = 'cellsight-gui';

export class GuiTab extends ReactWidget {
  constructor(
    readonly session: GuiSession,
    name: string | undefined,
    private readonly openViewer: () => void,
  ) {
    super();
    this.id = `${TAB_TYPE}-${session.reportId}`;
    this.addClass('cs-Gui');
    this.node.tabIndex = -1;
    this.title.label = name ?? 'Nsight GUI';
    this.title.caption = "NVIDIA's GUI. Closing this tab removes its container.";
    this.title.icon = guiIcon;
    this.title.closable = true;
    this.title.dataset = { type: TAB_TYPE };
    session.changed.connect(() => {
      this.title.label = session.streamer?.name ?? this.title.label;
      this.update();
    });
  }

  override dispose(): void {
    if (!this.isDisposed) this.session.dispose();
    super.dispose();
  }

  protected override onActivateRequest(): void {
    this.node.focus();
  }

  protected override onCloseRequest(message: Message): void {
    super.onCloseRequest(message);
    this.dispose();
  }

  protected render(): JSX.Element {
    const { streamer, failure, reloads } = this.session;
    if (failure) {
      return (
        <div className="cs-Gui-notice">
          <FailureView failure={failure} />
          <div className="cs-Gui-actions">
            <Button className="jp-mod-styled jp-mod-accept" onClick={this.openViewer}>
              Open in Cellsight&apos;s viewer
            </Button>
            <Button className="jp-mod-styled" onClick={() => this.session.refresh()}>
              Try again
            </Button>
          </div>
        </div>
      );
    }
    return (
      <>
        {streamer?.warnings.map(warning => (
          <div className="cs-Gui-warning" role="status" key={warning}>
            {warning}
          </div>
        ))}
        {streamer && <Bar streamer={streamer} />}
        {streamer?.url ? (
          <div className="cs-Gui-page jp-IFrame" key={reloads}>
            <iframe
              src={streamer.url}
              title={`${streamer.name} in NVIDIA's GUI`}
              allow="autoplay; clipboard-read; clipboard-write; fullscreen"
            />
          </div>
        ) : (
          <Waiting streamer={streamer} />
        )}
      </>
    );
  }
}

/** It comes before the page does: a browser's login prompt keeps the user from copying. */
function Bar({ streamer }: { streamer: Streamer }): JSX.Element {
  const { username, password, url } = streamer;
  return (
    <div className="cs-Gui-bar">
      {password && (
        <>
          <span>
            User <code className="cs-Gui-username">{username}</code>
          </span>
          <span>
            Password <code className="cs-Gui-password">{password}</code>
          </span>
          <Button className="jp-mod-styled" onClick={() => Clipboard.copyToSystem(password)}>
            Copy password
          </Button>
        </>
      )}
      {url && (
        <a href={url} target="_blank" rel="noopener noreferrer">
          Open in a browser tab
        </a>
      )}
    </div>
  );
}

function Waiting({ streamer }: { streamer: Streamer | null }): JSX.Element {
  const stage = describeStage(streamer);
  return (
    <div className="cs-Gui-notice">
      <div role="status">{stage}</div>
      <progress aria-label={stage} value={streamer?.fraction ?? undefined} />
    </div>
  );
}

function describeStage(streamer: Streamer | null): string {
  switch (streamer?.state) {
    case 'pulling':
      return `Pulling ${streamer.image}: ${Math.round(100 * (streamer.fraction ?? 0))}%`;
    case 'copying':
      return 'Copying the report into the container…';
    case 'starting':
      return "Starting NVIDIA's GUI…";
    default:
      return 'Looking for the image…';
  }
}
