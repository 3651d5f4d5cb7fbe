export * from './live';
export * from './request';
export * from './tools';
export type * from './types';
