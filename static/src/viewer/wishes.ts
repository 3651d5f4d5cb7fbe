import { Signal } from '@lumino/signaling';

/** The views that commands have asked of reports, until the report's tab is there to show them. */
export class ViewWishes {
  readonly changed = new Signal<this, void>(this);
  private readonly views = new Map<string, string>();

  add(report_id: string, view: string): void {
    this.views.set(report_id, view);
    this.changed.emit();
  }

  take(report_id: string): string | undefined {
    const view = this.views.get(report_id);
    this.views.delete(report_id);
    return view;
  }
}
