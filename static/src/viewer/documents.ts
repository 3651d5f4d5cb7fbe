/** Makes reports documents of JupyterLab without their bytes ever reaching the browser. */

import {
  ABCWidgetFactory,
  DocumentModel,
  DocumentRegistry,
  DocumentWidget,
  TextModelFactory,
} from '@jupyterlab/docregistry';
import type { Contents } from '@jupyterlab/services';
import { fileIcon } from '@jupyterlab/ui-components';

import { REPORT_EXTENSIONS } from '../api';
import { TOOL_ICONS } from '../icons';
import type { Services } from './services';
import { ReportTab } from './widgets';

export const FACTORY = 'Cellsight Viewer';
const MODEL = 'cellsight-report';
const REPORT_TYPES = [
  {
    name: 'cellsight-nsys',
    displayName: 'Nsight Systems report',
    // The daemon also reads a stream that nsys left unconverted.
    extensions: [...REPORT_EXTENSIONS.nsys, '.qdstrm'],
    icon: TOOL_ICONS.nsys,
  },
  {
    name: 'cellsight-ncu',
    displayName: 'Nsight Compute report',
    extensions: REPORT_EXTENSIONS.ncu,
    icon: TOOL_ICONS.ncu,
  },
];
/** Not every SQLite file is an export, but JupyterLab's editor can show none of them. */
const EXPORT_TYPE = {
  name: 'cellsight-sqlite',
  displayName: 'SQLite database',
  extensions: ['.sqlite'],
  icon: fileIcon,
};

export type ReportDocument = DocumentWidget<ReportTab>;

class ContentFreeModelFactory extends TextModelFactory {
  override get name(): string {
    return MODEL;
  }

  /** Without a format, JupyterLab asks the server for the file's metadata alone. */
  override get fileFormat(): Contents.FileFormat {
    return null;
  }

  override createNew(): DocumentModel {
    const model = new DocumentModel();
    model.readOnly = true;
    return model;
  }
}

class ReportFactory extends ABCWidgetFactory<ReportDocument> {
  constructor(private readonly services: Services) {
    const names = [...REPORT_TYPES, EXPORT_TYPE].map(type => type.name);
    super({
      name: FACTORY,
      modelName: MODEL,
      fileTypes: names,
      defaultFor: names,
      readOnly: true,
    });
  }

  protected createNewWidget(context: DocumentRegistry.Context): ReportDocument {
    // Opening a document makes a checkpoint: a second copy of a large file that holds secrets.
    context.createCheckpoint = () => Promise.resolve({ id: '', last_modified: '' });
    // Save All ignores `readOnly`, and there is nothing here to save.
    context.save = () => Promise.resolve();
    const content = new ReportTab(this.services, { path: context.localPath });
    context.pathChanged.connect(() => content.setTarget({ path: context.localPath }), content);
    const widget = new DocumentWidget({ content, context });
    widget.toolbar.hide();
    content.title.changed.connect(() => (widget.title.icon = content.title.icon));
    return widget;
  }
}

/** Registers the file types and the viewer. Returns the factory of its tabs. */
export function registerDocuments(
  registry: DocumentRegistry,
  services: Services,
): ABCWidgetFactory<ReportDocument> {
  for (const type of [...REPORT_TYPES, EXPORT_TYPE]) {
    registry.addFileType({
      ...type,
      fileFormat: 'base64',
      mimeTypes: ['application/octet-stream'],
    });
  }
  const factory = new ReportFactory(services);
  registry.addModelFactory(new ContentFreeModelFactory());
  registry.addWidgetFactory(factory);
  return factory;
}
