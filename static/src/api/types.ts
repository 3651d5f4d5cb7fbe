/** Names for the API's objects. `npm run types` generates their shapes from schema/openapi.yaml. */

import type { components } from './generated/openapi';

type Schemas = components['schemas'];

/** The daemon's errors always have a hint; one made in the page may lack it. */
export type Failure = Omit<Schemas['Error'], 'hint'> & Partial<Pick<Schemas['Error'], 'hint'>>;
export type Status = Schemas['Status'];
export type Check = Schemas['Check'];
export type Settings = Schemas['settings'];
export type SettingWarnings = Schemas['SettingWarnings'];
export type Kernel = Schemas['Kernel'];
export type Report = Schemas['Report'];
export type ReportPage = Schemas['ReportPage'];
export type Tool = Report['tool'];
export type Streamer = Schemas['Streamer'];

/** A message on the `events` WebSocket. */
export type ServerEvent = Schemas['Event'];
export type Progress = Omit<Extract<ServerEvent, { type: 'progress' }>, 'type'>;

// Nsight Systems
export type NsysSummary = Schemas['NsysSummary'];
export type Finding = Schemas['NsysFinding'];
export type CellSource = NsysSummary['sources'][number];
export type HotLine = Schemas['NsysLineRow'];
export type Layout = Schemas['NsysLanes'];
export type Lane = Layout['lanes'][number];
export type TimelineReply = Schemas['NsysTimeline'];
export type GraphLane = Schemas['NsysGraphLane'];
export type ItemLane = Schemas['NsysItemLane'];
export type EventKind = Schemas['NsysEventKind'];
export type EventRef = Schemas['NsysEventRef'];
export type EventDetails = Schemas['NsysEvent'];
export type SearchReply = Schemas['NsysSearch'];
export type CallTree = Schemas['CallTree'];
export type TreeNode = Schemas['TreeNode'];
export type FrameSource = Schemas['FrameSource'];
export type StepRow = Schemas['NsysStepRow'];
export type StepsSummary = NonNullable<NsysSummary['steps']>;

/** A row of any table, for code that picks a field by its name. */
export type TableRow = Partial<Record<TableField, string | number | null>>;
export type TableField = FieldOf<Schemas['NsysRow']>;
type FieldOf<Row> = Row extends unknown ? keyof Row : never;

// Sets
export type ReportSet = Schemas['ReportSet'];
export type SetSummary = Schemas['SetSummary'];
export type RankRow = Schemas['RankRow'];
export type RankStep = Schemas['RankStepRow'];

// Nsight Compute
export type NcuSummary = Schemas['NcuSummary'];
export type Launch = Schemas['Launch'];
export type LaunchDetails = Schemas['LaunchDetails'];
export type Advice = LaunchDetails['advice'][number];
export type Section = LaunchDetails['sections'][number];
export type Metric = Section['metrics'][number];
export type RooflineData = NonNullable<LaunchDetails['roofline']>;
export type LaunchSource = Schemas['Source'];
export type StalledLine = LaunchSource['files'][number]['lines'][number];

// Comparison
export type Comparison = Schemas['Comparison'];
export type Measure = Schemas['Measure'];
export type Change = Schemas['Change'];
