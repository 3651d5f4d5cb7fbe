/** The form's layout. JupyterLab's own does not tie a label to its input, as screen readers need. */
import type { ReadonlyJSONObject } from '@lumino/coreutils';
import type { FieldTemplateProps, ObjectFieldTemplateProps } from '@rjsf/utils';
import React from 'react';

type Field = FieldTemplateProps<ReadonlyJSONObject>;
type Group = ObjectFieldTemplateProps<ReadonlyJSONObject>;

export const ID_PREFIX = 'cs-setting';

function FieldTemplate({ id, label, schema, children }: Field): JSX.Element {
  if (schema.type === 'object') return children;
  return (
    <div className="cs-Setting">
      {schema.type !== 'boolean' && <label htmlFor={id}>{label}</label>}
      {children}
      <p id={`${id}__help`}>{schema.description}</p>
    </div>
  );
}

function ObjectFieldTemplate({ title, idSchema, properties }: Group): JSX.Element {
  return (
    <fieldset>
      {idSchema.$id !== ID_PREFIX && <legend>{title}</legend>}
      {properties.map(property => property.content)}
    </fieldset>
  );
}

export const TEMPLATES = {
  FieldTemplate,
  ObjectFieldTemplate,
  DescriptionFieldTemplate: () => null,
};
