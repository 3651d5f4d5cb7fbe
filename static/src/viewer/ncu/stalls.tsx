import React, { useMemo, useState } from 'react';

import type { LaunchSource, StalledLine } from '../../api';
import { formatPercent, percentOf } from '../common/units';
import { useReply } from '../../ui/hooks';
import { Source } from '../common/source';
import { Loaded } from '../common/states';
import { Column, Table } from '../common/table';

const REASONS_SHOWN = 2;

interface Ranked {
  file: number;
  line: number;
  name: string;
  percent: number;
  reasons: string;
}

const COLUMNS: Column<Ranked>[] = [
  { label: 'File', value: row => row.name, width: 'minmax(90px, 1fr)' },
  { label: 'Line', value: row => row.line, format: String, width: '52px' },
  { label: 'Stalls', value: row => row.percent, format: formatPercent, bar: true, width: '120px' },
  { label: 'Mostly', value: row => row.reasons, width: 'minmax(100px, 1fr)' },
];

function reasonsOf({ stalls, samples }: StalledLine): string {
  const describe = (stall: StalledLine['stalls'][number]) =>
    `${stall.reason} ${Math.round(percentOf(stall.samples, samples ?? 0))}%`;
  return stalls.slice(0, REASONS_SHOWN).map(describe).join(', ');
}

function rank({ files, samples }: LaunchSource): Ranked[] {
  const rows = files.flatMap(({ file, lines }, index) =>
    lines.map(line => ({
      file: index,
      line: line.line,
      name: file.split(/[\\/]/).at(-1)!,
      percent: percentOf(line.samples ?? 0, samples),
      reasons: reasonsOf(line),
    })),
  );
  return rows.filter(row => row.percent > 0).sort((one, other) => other.percent - one.percent);
}

function Listing({ source }: { source: LaunchSource }): JSX.Element {
  const ranked = useMemo(() => rank(source), [source]);
  const [picked, setPicked] = useState<Ranked>();
  const chosen = picked ?? ranked.at(0);
  const file = source.files.at(chosen?.file ?? 0);
  const lines = useMemo(
    () =>
      (file?.lines ?? []).map(line => ({
        number: line.line,
        text: line.text ?? '',
        percent: percentOf(line.samples ?? 0, source.samples),
        note: reasonsOf(line),
      })),
    [file, source],
  );
  if (!file) return <p className="cs-empty">{source.note}</p>;
  return (
    <>
      <Table
        label="Lines by stalls"
        columns={COLUMNS}
        rows={ranked}
        empty="This launch has no samples."
        chosen={chosen}
        onChoose={setPicked}
      />
      <div className="cs-beside">
        <h3 title={file.file}>{file.file}</h3>
        {source.note && <p className="cs-muted">{source.note}</p>}
        <Source
          label={`Source of ${file.file}`}
          lines={lines}
          language={source.kind === 'cuda' ? 'c++' : null}
          current={chosen?.line}
        />
      </div>
    </>
  );
}

/** A launch's lines, ranked by the stalls sampled on them, beside their source. */
export function Stalls({ route }: { route: string }): JSX.Element {
  return (
    <Loaded reply={useReply<LaunchSource>(`${route}/source`)}>
      {source => <Listing source={source} />}
    </Loaded>
  );
}
