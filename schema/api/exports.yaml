# Forms of a report that are safe to share: see docs/sharing.md. Each reply names a file to save.
paths:
  html:
    get:
      operationId: exportHtml
      summary: One offline page of bounded size
      tags: [exports]
      x-needs: R
      parameters:
        - $ref: 'analysis.yaml#/components/parameters/Report'
        - $ref: '#/components/parameters/NoSource'
      responses:
        '200': {$ref: '#/components/responses/Page'}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  perfetto:
    get:
      operationId: exportPerfetto
      summary: Every event, as a Perfetto trace
      description: A Nsight Compute report has no timeline, and fails with `wrong_tool`.
      tags: [exports]
      x-needs: R
      parameters:
        - $ref: 'analysis.yaml#/components/parameters/Report'
        - $ref: '#/components/parameters/NoSource'
      responses:
        '200': {$ref: '#/components/responses/Trace'}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  comparison:
    get:
      operationId: exportComparison
      summary: One offline page that compares two reports
      tags: [exports]
      x-needs: R
      parameters:
        - {name: base, in: query, required: true, description: A report's id., schema: {type: string}}
        - {name: new, in: query, required: true, description: A report's id., schema: {type: string}}
        - $ref: '#/components/parameters/NoSource'
      responses:
        '200': {$ref: '#/components/responses/Page'}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  setHtml:
    get:
      operationId: exportSetHtml
      summary: One offline page about the ranks of a job
      tags: [exports]
      x-needs: R
      parameters:
        - {name: id, in: path, required: true, description: A set's id., schema: {type: string}}
        - $ref: '#/components/parameters/NoSource'
      responses:
        '200': {$ref: '#/components/responses/Page'}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  setPerfetto:
    get:
      operationId: exportSetPerfetto
      summary: Every event of all ranks, on the job's clock, as a Perfetto trace
      tags: [exports]
      x-needs: R
      parameters:
        - {name: id, in: path, required: true, description: A set's id., schema: {type: string}}
        - $ref: '#/components/parameters/NoSource'
      responses:
        '200': {$ref: '#/components/responses/Trace'}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  setComparison:
    get:
      operationId: exportSetComparison
      summary: One offline page that compares two jobs
      tags: [exports]
      x-needs: R
      parameters:
        - {name: base, in: query, required: true, description: A set's id., schema: {type: string}}
        - {name: new, in: query, required: true, description: A set's id., schema: {type: string}}
        - $ref: '#/components/parameters/NoSource'
      responses:
        '200': {$ref: '#/components/responses/Page'}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
components:
  parameters:
    NoSource: {name: no_source, in: query, description: Leaves out the code., schema: {type: boolean, default: false}}
  responses:
    Page:
      description: The page.
      content: {text/html: {schema: {type: string}}}
    Trace:
      description: The trace, in Perfetto's protobuf format. It is streamed.
      content: {application/octet-stream: {}}
