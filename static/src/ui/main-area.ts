/** Shows a widget as a tab of the main area or, in Jupyter Notebook, as a sheet over the page. */
import { LabShell, type JupyterFrontEnd } from '@jupyterlab/application';
import { closeIcon } from '@jupyterlab/ui-components';
import { BoxPanel, Widget } from '@lumino/widgets';

class Sheet extends BoxPanel {
  private readonly opener = document.activeElement as HTMLElement | null;
  private readonly life = new AbortController();

  constructor(content: Widget) {
    super({ spacing: 0 });
    const heading = new Widget();
    const [title, close] = [document.createElement('h2'), document.createElement('button')];
    const retitle = () => (this.node.ariaLabel = title.textContent = content.title.label);
    close.title = close.ariaLabel = 'Close';
    close.append(closeIcon.element({ tag: 'span' }));
    close.onclick = () => this.dispose();
    heading.addClass('cs-Sheet-heading');
    heading.node.append(title, close);
    this.addClass('cs-Sheet');
    this.node.role = 'dialog';
    this.addWidget(heading);
    this.addWidget(content);
    BoxPanel.setStretch(content, 1);
    retitle();
    content.title.changed.connect(retitle);
    addEventListener('resize', () => this.update(), { signal: this.life.signal });
  }

  /** Comes before any other sheet. */
  raise(): void {
    if (this.isAttached) Widget.detach(this);
    Widget.attach(this, document.body);
    this.node.querySelector('button')?.focus();
  }

  override dispose(): void {
    if (this.isDisposed) return;
    this.life.abort();
    super.dispose();
    this.opener?.focus();
  }

  /** Its content has closed itself. */
  protected override onChildRemoved(): void {
    this.dispose();
  }
}

/** Jupyter Notebook has none. It opens each document in a browser tab, as a new application. */
export function hasTabs(app: JupyterFrontEnd): boolean {
  return app.shell instanceof LabShell;
}

/** Adds `widget` if it is new, and brings it to the front. */
export function showInMainArea(app: JupyterFrontEnd, widget: Widget): void {
  // Jupyter Notebook has room for one widget there, and ignores any other.
  if (!widget.parent) app.shell.add(widget, 'main');
  const holder = widget.parent ?? new Sheet(widget);
  if (holder instanceof Sheet) holder.raise();
  else app.shell.activateById(widget.id);
}
