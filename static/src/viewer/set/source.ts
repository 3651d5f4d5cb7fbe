/** What a set is made from. The daemon keeps sets in memory only, so tabs remember this instead. */

import { Signal } from '@lumino/signaling';

import { folderOf, ReportSet, request } from '../../api';

/** Jupyter paths of files or folders, or reports that the daemon already knows. */
export type SetSource = { paths: string[] } | { ids: string[] };

export type SetPair = { base: SetSource; new: SetSource };

/** The same members always give the same set. It does not wait for their imports. */
export function findSet(source: SetSource, signal?: AbortSignal): Promise<ReportSet> {
  return request('sets', { method: 'POST', body: source, signal });
}

/** Runs of one job often differ only in their folder, so that is part of the name: "run2/job". */
export function nameOf({ name, members }: ReportSet): string {
  const folders = new Set(members.flatMap(({ path }) => (path === null ? [] : folderOf(path))));
  const folder = folders.size === 1 ? [...folders][0].split('/').at(-1) : '';
  return folder && folder !== name ? `${folder}/${name}` : name;
}

export function reportIdsOf({ members }: ReportSet): string[] {
  return members.flatMap(member => member.report_id ?? []);
}

export interface OpenSet {
  set: ReportSet;
  source: SetSource;
}

/** The sets that have a tab, which each of those tabs offers to compare with. */
export class OpenSets {
  readonly changed = new Signal<this, void>(this);
  all: readonly OpenSet[] = [];

  /** Returns the function that takes it off again. */
  add(entry: OpenSet): () => void {
    this.replace([...this.all, entry]);
    return () => this.replace(this.all.filter(other => other !== entry));
  }

  private replace(all: OpenSet[]): void {
    this.all = all;
    this.changed.emit();
  }
}
