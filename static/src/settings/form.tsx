/** The settings form. The daemon supplies its fields, and judges its values. */
import { Dialog, showDialog } from '@jupyterlab/apputils';
import { FormComponent } from '@jupyterlab/ui-components';
import { JSONExt, type JSONObject as Values, type ReadonlyJSONObject } from '@lumino/coreutils';
import type { RJSFSchema, UiSchema as AnyUiSchema, ValidatorType } from '@rjsf/utils';
import React, { useCallback, useMemo, useState } from 'react';

import { request, toFailure, useLive, type Failure, type Live, type SettingWarnings } from '../api';
import { FailureView } from '../ui/failure';
import { useLoad, useReply } from '../ui/hooks';
import { ActivityView } from '../ui/progress';
import { ID_PREFIX, TEMPLATES } from './templates';

type UiSchema = AnyUiSchema<ReadonlyJSONObject>;

const NO_VALIDATION: ValidatorType = {
  isValid: () => true,
  rawValidation: () => ({}),
  toErrorList: () => [],
  validateFormData: () => ({ errors: [], errorSchema: {} }),
};

export function SettingsPage({ live }: { live: Live }): JSX.Element {
  useLive(live);
  // The settings come with the first event, which also shows that the daemon is up.
  if (Object.keys(live.settings).length === 0) return <Waiting text="Connecting to the server…" />;
  return <SchemaLoader saved={live.settings} />;
}

function SchemaLoader({ saved }: { saved: Values }): JSX.Element {
  const { value: schema, failure, retry } = useReply<RJSFSchema>('settings/schema');
  if (failure) return <FailureView failure={failure} onRetry={retry} />;
  return schema ? <SettingsForm {...{ schema, saved }} /> : <Waiting text="Loading…" />;
}

function Waiting({ text }: { text: string }): JSX.Element {
  return (
    <div className="cs-Settings-fields">
      <ActivityView text={text} />
    </div>
  );
}

function SettingsForm({ schema, saved }: { schema: RJSFSchema; saved: Values }): JSX.Element {
  // Edits are kept apart, so that a change made elsewhere shows, and is not undone by saving.
  const [edits, setEdits] = useState<Values>({});
  const [outcome, setOutcome] = useState<Failure | 'saved' | null>(null);
  const [saves, setSaves] = useState(0);
  const fields = useMemo(() => describeFields(schema), [schema]);
  const edited = Object.keys(edits).length > 0;
  const { warnings, checking } = useWarnings(saved, saves);
  const verdict = checking ? 'Checking…' : warnings.length > 0 ? 'Saved, with warnings' : 'Saved';

  const save = async (patch: Values) => {
    try {
      await request('settings', { method: 'PATCH', body: patch });
      setEdits({});
      setSaves(count => count + 1);
      setOutcome('saved');
    } catch (error) {
      setOutcome(toFailure(error));
    }
  };
  const reset = async () => {
    const answer = await showDialog({
      title: 'Restore the default settings?',
      body: 'All of your own Cellsight settings are forgotten.',
      buttons: [Dialog.cancelButton(), Dialog.warnButton({ label: 'Restore' })],
    });
    const nulls = Object.keys(schema.properties ?? {}).map(key => [key, null] as const);
    if (answer.button.accept) await save(Object.fromEntries(nulls));
  };

  return (
    <>
      <header className="cs-Settings-header">
        <h2>Cellsight settings</h2>
        <span role="status">{edited ? 'Not saved yet' : outcome === 'saved' && verdict}</span>
        <button className="jp-mod-styled jp-mod-reject" onClick={() => void reset()}>
          Restore Defaults
        </button>
        <button className="jp-mod-styled jp-mod-accept" form="cs-settings-form" disabled={!edited}>
          Save
        </button>
      </header>
      {outcome && outcome !== 'saved' && <FailureView failure={outcome} />}
      {warnings.map(warning => (
        <FailureView
          key={warning.setting}
          failure={{
            ...warning,
            message: `${titleOf(schema, warning.setting)}: ${warning.message}`,
          }}
        />
      ))}
      <FormComponent
        id="cs-settings-form"
        idPrefix={ID_PREFIX}
        className="cs-Settings-fields"
        schema={fields.schema}
        uiSchema={fields.uiSchema}
        formData={overlay(saved, edits)}
        templates={TEMPLATES}
        validator={NO_VALIDATION}
        noValidate
        noHtml5Validate
        onChange={({ formData }) => setEdits(difference(saved, formData as Values))}
        onSubmit={() => void save(edits)}
      />
    </>
  );
}

/** What will not work in the saved settings. It is asked again after each save, made anywhere. */
function useWarnings(saved: Values, saves: number): SettingWarnings & { checking: boolean } {
  const occasion = JSON.stringify([saved, saves]);
  const { value, loading } = useLoad(
    useCallback(
      (signal: AbortSignal) => request<SettingWarnings>('settings/warnings', { signal }),
      // eslint-disable-next-line react-hooks/exhaustive-deps -- The daemon reads the settings.
      [occasion],
    ),
  );
  return { warnings: loading ? [] : (value?.warnings ?? []), checking: loading };
}

/** The titles that lead to a dotted setting, as the form shows them. */
function titleOf(schema: RJSFSchema, setting: string): string {
  let field = schema;
  const titles = setting.split('.').map(key => {
    field = field.properties?.[key] as RJSFSchema;
    return field.title;
  });
  return titles.join(', ');
}

/** Adapts a schema to the form: no defaults, since it would fill in a password's. */
function describeFields(original: RJSFSchema): { schema: RJSFSchema; uiSchema: UiSchema } {
  const schema = { ...original, default: undefined };
  const uiSchema: UiSchema = {};
  if (schema.writeOnly) {
    Object.assign(uiSchema, {
      'ui:widget': 'password',
      'ui:placeholder': 'Unchanged',
      'ui:autocomplete': 'new-password',
    });
  } else if (schema.enum) {
    // The form's own blank choice stands for null.
    schema.enum = schema.enum.filter(choice => choice !== null);
    uiSchema['ui:placeholder'] = 'None';
  } else if (schema.type === 'string') {
    uiSchema['ui:emptyValue'] = '';
  }
  for (const [key, property] of Object.entries(original.properties ?? {})) {
    const field = describeFields(property as RJSFSchema);
    schema.properties = { ...schema.properties, [key]: field.schema };
    uiSchema[key] = field.uiSchema;
  }
  return { schema, uiSchema };
}

function isGroup(value: Values[string]): value is Values {
  return JSONExt.isObject(value);
}

function overlay(values: Values, patch: Values): Values {
  const result = { ...values };
  for (const [key, value] of Object.entries(patch)) {
    result[key] = isGroup(value) ? overlay(values[key] as Values, value) : value;
  }
  return result;
}

/** The JSON merge patch that makes `after` of `before`. A blank password is no change. */
function difference(before: Values, after: Values): Values {
  const patch: Values = {};
  for (const key of Object.keys({ ...before, ...after })) {
    const value = after[key] ?? null;
    if (isGroup(value)) {
      const inner = difference(before[key] as Values, value);
      if (Object.keys(inner).length > 0) patch[key] = inner;
    } else if (value !== (before[key] ?? null)) {
      patch[key] = value;
    }
  }
  return patch;
}
