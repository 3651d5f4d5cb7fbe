import React, { useId, useMemo, useState } from 'react';

import { Bar } from './bar';
import { keepMatching } from './matching';
import { Format, largest, percentOf } from './units';
import { useVirtualRows } from './virtual';

const ROW_PX = 24;
const PAGE_ROWS = 10;
const COLLATOR = new Intl.Collator(undefined, { numeric: true });

export interface Column<Row> {
  label: string;
  /** What the column sorts and filters by. */
  value: (row: Row) => string | number | null;
  /** Makes it a column of numbers. */
  format?: Format;
  /** Shown in place of the value. A text then becomes the tooltip. */
  short?: (row: Row) => string;
  /** Adds a bar, full for the largest value or for this one. */
  bar?: true | number;
  /** A CSS grid track. */
  width?: string;
  /** Draws a number in a way of its own. */
  render?: (row: Row) => JSX.Element;
}

interface Sort {
  column: number;
  descending: boolean;
}

interface TableProps<Row> {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  /** Keeps the rows with this in one of their texts. */
  filter?: string;
  empty: string;
  chosen?: Row;
  onChoose?: (row: Row) => void;
}

function arrange<Row>(
  all: readonly Row[],
  columns: readonly Column<Row>[],
  filter: string,
  sort: Sort | null,
): readonly Row[] {
  const texts = columns.filter(column => !column.format);
  const rows = keepMatching(all, filter, row =>
    texts.flatMap(({ value, short }) => [value(row), short?.(row)]).join('\n'),
  );
  if (!sort) {
    return rows;
  }
  const { value, short, format } = columns[sort.column];
  const key = format ? value : (short ?? value);
  const sign = sort.descending ? -1 : 1;
  return rows.sort((one, other) => {
    const [a, b] = [key(one), key(other)];
    if (a === null || b === null) {
      return Number(a === null) - Number(b === null);
    }
    return sign * (format ? Number(a) - Number(b) : COLLATOR.compare(`${a}`, `${b}`));
  });
}

function Cell<Row>({
  column,
  row,
  full,
}: {
  column: Column<Row>;
  row: Row;
  full: number;
}): JSX.Element {
  const value = column.value(row);

  if (!column.format) {
    return (
      <div role="gridcell" title={`${value ?? ''}`}>
        {column.short?.(row) ?? value}
      </div>
    );
  }
  return (
    <div role="gridcell" className="cs-number">
      {column.bar && <Bar percent={percentOf(Number(value), full)} />}
      {column.render?.(row) ?? (
        <span>{column.short?.(row) ?? column.format(value as number | null)}</span>
      )}
    </div>
  );
}

function Head<Row>(props: {
  columns: readonly Column<Row>[];
  sort: Sort | null;
  onSort: (sort: Sort) => void;
}): JSX.Element {
  const { columns, sort, onSort } = props;
  return (
    <div role="row" aria-rowindex={1} className="cs-table-head">
      {columns.map(({ label, format }, column) => {
        const sorted = sort?.column === column;
        const order = sort?.descending ? 'descending' : 'ascending';
        return (
          <div
            key={label}
            role="columnheader"
            className={format && 'cs-number'}
            aria-sort={sorted ? order : undefined}
          >
            <button
              onClick={() => onSort({ column, descending: sorted ? !sort.descending : !!format })}
            >
              {label}
            </button>
          </div>
        );
      })}
    </div>
  );
}

function trackOf<Row>({ width, format, bar }: Column<Row>): string {
  return width ?? (format ? (bar ? '150px' : '84px') : 'minmax(150px, 1fr)');
}

/** A table that sorts and filters, and holds only the rows in sight. */
export function Table<Row>(props: TableProps<Row>): JSX.Element {
  const { rows: all, columns, filter = '', onChoose } = props;
  const id = useId();
  const [sort, setSort] = useState<Sort | null>(null);
  const [cursor, setCursor] = useState(0);
  const rows = useMemo(() => arrange(all, columns, filter, sort), [all, columns, filter, sort]);
  const fulls = useMemo(
    () =>
      columns.map(({ bar, value }) =>
        bar === true ? largest(all, row => Number(value(row))) : (bar ?? 0),
      ),
    [all, columns],
  );
  const { ref, onScroll, first, last, style } = useVirtualRows(rows.length, ROW_PX);

  const onKeyDown = (event: React.KeyboardEvent<HTMLElement>): void => {
    const grid = event.currentTarget;
    const step = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -PAGE_ROWS,
      PageDown: PAGE_ROWS,
      Home: -Infinity,
      End: Infinity,
      Enter: 0,
    }[event.key];
    if (step === undefined || event.target !== grid || rows.length === 0) {
      return;
    }
    event.preventDefault();
    const index = Math.max(0, Math.min(rows.length - 1, cursor + step));
    const lowest = (index + 2) * ROW_PX - grid.clientHeight;
    grid.scrollTop = Math.min(index * ROW_PX, Math.max(grid.scrollTop, lowest));
    setCursor(index);
    if (event.key === 'Enter') {
      onChoose?.(rows[index]);
    }
  };

  return (
    <div
      ref={ref}
      className="cs-table"
      role="grid"
      tabIndex={0}
      aria-label={props.label}
      aria-rowcount={rows.length + 1}
      aria-activedescendant={cursor >= first && cursor < last ? `${id}-${cursor}` : undefined}
      data-choosable={!!onChoose}
      style={
        {
          '--cs-columns': columns.map(trackOf).join(' '),
          '--cs-row': `${ROW_PX}px`,
        } as React.CSSProperties
      }
      onScroll={onScroll}
      onKeyDown={onKeyDown}
    >
      <Head columns={columns} sort={sort} onSort={setSort} />
      <div role="rowgroup" style={style}>
        {rows.slice(first, last).map((row, offset) => (
          <div
            key={first + offset}
            id={`${id}-${first + offset}`}
            role="row"
            aria-rowindex={first + offset + 2}
            aria-selected={row === props.chosen}
            data-cursor={first + offset === cursor}
            onClick={() => {
              setCursor(first + offset);
              onChoose?.(row);
            }}
          >
            {columns.map((column, index) => (
              <Cell key={column.label} column={column} row={row} full={fulls[index]} />
            ))}
          </div>
        ))}
      </div>
      {rows.length === 0 && (
        <p className="cs-empty">{all.length ? 'No row matches the filter.' : props.empty}</p>
      )}
    </div>
  );
}
