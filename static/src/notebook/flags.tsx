/** The dialog that asks for a tool's flags. */
import { Dialog, showDialog } from '@jupyterlab/apputils';
import React, { type ReactNode, useState } from 'react';

import type { Failure, Tool } from '../api';
import { FailureView } from '../ui/failure';

/** A flag that a checkbox adds to the text, and takes out of it. */
export interface FlagChoice {
  name: string;
  /** The value that it gets, and the one that means off. */
  on: string;
  off: string;
  label: string;
}

export interface FlagsQuestion {
  title: string;
  tool: Tool;
  flags: string;
  example: string;
  help: ReactNode;
  choices?: FlagChoice[];
  /** What accepting would lose. */
  warning?: string;
  accept: string;
  /** Why the last answer was refused. */
  failure?: Failure;
}

/** Matches the flag with its value, after "=" or a space. */
function patternOf({ name }: FlagChoice): RegExp {
  return new RegExp(`(?:^|\\s+)${name}(?:=|\\s+)["']?([\\w,-]*)["']?`, 'g');
}

function isChosen(flags: string, choice: FlagChoice): boolean {
  const value = [...flags.matchAll(patternOf(choice))].at(-1)?.[1];
  return !!value && value !== choice.off;
}

function withChoice(flags: string, choice: FlagChoice, chosen: boolean): string {
  const others = flags.replace(patternOf(choice), '');
  return (chosen ? `${others} ${choice.name}=${choice.on}` : others).trim();
}

function Form(props: { question: FlagsQuestion; onChange: (flags: string) => void }): JSX.Element {
  const { tool, example, help, choices = [], warning, failure } = props.question;
  const [flags, setFlags] = useState(props.question.flags);
  const change = (text: string): void => {
    setFlags(text);
    props.onChange(text);
  };
  return (
    <div className="cs-Flags">
      <label htmlFor="cs-Flags-input">Flags for {tool}</label>
      <input
        id="cs-Flags-input"
        className="jp-mod-styled"
        type="text"
        value={flags}
        placeholder={`None. For example: ${example}`}
        spellCheck={false}
        autoComplete="off"
        aria-describedby="cs-Flags-help"
        onChange={event => change(event.target.value)}
      />
      {choices.map(choice => (
        <label key={choice.name} className="cs-Flags-choice">
          <input
            type="checkbox"
            checked={isChosen(flags, choice)}
            onChange={event => change(withChoice(flags, choice, event.target.checked))}
          />
          {choice.label}
        </label>
      ))}
      <p id="cs-Flags-help">{help}</p>
      {failure && <FailureView failure={failure} />}
      {warning && <p className="cs-Warning">{warning}</p>}
    </div>
  );
}

/** The flags as typed, or null if the user cancels. */
export async function askFlags(question: FlagsQuestion): Promise<string | null> {
  const { title, warning, accept } = question;
  let { flags } = question;
  const body = <Form question={question} onChange={text => (flags = text)} />;
  const button = warning ? Dialog.warnButton : Dialog.okButton;
  const answer = await showDialog({
    title,
    body,
    buttons: [Dialog.cancelButton(), button({ label: accept })],
    focusNodeSelector: 'input',
  });
  return answer.button.accept ? flags : null;
}
