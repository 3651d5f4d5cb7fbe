# Short answers for a terminal or a coding agent.
paths:
  matches:
    get:
      operationId: getMatches
      summary: The longest events whose name holds a text
      description: For Nsight Systems reports. An event that overlaps the window is listed with its whole length.
      tags: [analysis]
      x-needs: R
      parameters:
        - $ref: 'analysis.yaml#/components/parameters/Report'
        - {name: q, in: query, required: true, schema: {type: string}}
        - {name: exact, in: query, description: Match whole names only., schema: {type: boolean, default: false}}
        - $ref: 'analysis.yaml#/components/parameters/Start'
        - $ref: 'analysis.yaml#/components/parameters/End'
        - {name: max_rows, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 20}}
        - $ref: 'analysis.yaml#/components/parameters/Format'
      responses:
        '200':
          description: The matches.
          content:
            application/json: {schema: {$ref: '#/components/schemas/Matches'}}
            text/plain: {schema: {type: string}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  source:
    get:
      operationId: getAnnotatedSource
      summary: The costliest lines, with the lines around them
      description: Of the user's own Python in a Nsight Systems report, and of one launch in a Nsight Compute report.
      tags: [analysis]
      x-needs: R
      parameters:
        - $ref: 'analysis.yaml#/components/parameters/Report'
        - {name: launch, in: query, description: ncu's launch id; by default that of the longest., schema: {type: integer, minimum: 0}}
        - $ref: 'analysis.yaml#/components/parameters/Start'
        - $ref: 'analysis.yaml#/components/parameters/End'
        - {name: max_rows, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 60}}
        - $ref: 'analysis.yaml#/components/parameters/Format'
      responses:
        '200':
          description: The lines.
          content:
            application/json: {schema: {$ref: '#/components/schemas/AnnotatedSource'}}
            text/plain: {schema: {type: string}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
components:
  schemas:
    LeftOut:
      description: 'Only if `max_rows` cut a list: how many rows each lost, by its dotted name, such as `sections.metrics`. The lists in a row that was itself left out are not counted.'
      type: object
      additionalProperties: {type: integer, minimum: 1}
    Matches:
      type: object
      required: [count, events]
      additionalProperties: false
      properties:
        count: {type: integer, description: Of all matches in the window.}
        events:
          description: The longest first.
          type: array
          items: {$ref: 'nsys.yaml#/components/schemas/NsysEventRef', unevaluatedProperties: false}
        left_out: {$ref: '#/components/schemas/LeftOut'}
    AnnotatedSource:
      type: object
      required: [launch, kernel, note, lines]
      additionalProperties: false
      properties:
        launch: {type: [integer, 'null'], description: Null but for ncu.}
        kernel: {type: [string, 'null'], description: That launch's short name.}
        note: {type: [string, 'null'], description: What is missing.}
        left_out: {$ref: '#/components/schemas/LeftOut'}
        lines:
          description: The costliest file first, and each file in order. What the tool does not measure is null.
          type: array
          items:
            type: object
            required: [file, line, text, share, total_ns, waiting_ns, gpu_ns, stall]
            additionalProperties: false
            properties:
              file: {type: [string, 'null']}
              line: {type: [integer, 'null']}
              text: {type: [string, 'null'], description: Null if it was not kept.}
              share: {type: number, description: "From 0 to 1: as in python_lines, or of the launch's samples."}
              total_ns: {type: [integer, 'null'], description: 'With the next two, as in python_lines.'}
              waiting_ns: {type: [integer, 'null']}
              gpu_ns: {type: [integer, 'null']}
              stall: {type: [string, 'null'], description: The line's commonest reason to stall.}
