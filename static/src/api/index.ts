export * from './files';
export * from './live';
export * from './outage';
export * from './places';
export * from './request';
export * from './tools';
export type * from './types';
