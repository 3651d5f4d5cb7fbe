# What a report says. Each call waits for the report's file and index, or fails with their error.
# The timeline's routes are for Nsight Systems reports; on another they fail with `wrong_tool`.
paths:
  summary:
    get:
      operationId: getSummary
      summary: Time, GPU use and findings
      tags: [analysis]
      x-needs: R
      description: With a window, times are cut to it and the findings are those of that window. A Nsight Compute report has no windows.
      parameters:
        - $ref: '#/components/parameters/Report'
        - $ref: '#/components/parameters/Start'
        - $ref: '#/components/parameters/End'
        - $ref: '#/components/parameters/MaxRows'
      responses:
        '200':
          description: The summary.
          content: {application/json: {schema: {$ref: '#/components/schemas/Summary'}}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  brief:
    get:
      operationId: getBrief
      summary: The short summary that a profiled cell shows, as a MIME bundle
      tags: [analysis]
      x-needs: R
      parameters:
        - $ref: '#/components/parameters/Report'
        - $ref: '#/components/parameters/Format'
        - {name: longer, in: query, description: 'More findings, rows and tables, as `cellsight report` prints.', schema: {type: boolean, default: false}}
        - $ref: '#/components/parameters/Start'
        - $ref: '#/components/parameters/End'
        - $ref: '#/components/parameters/MaxRows'
      responses:
        '200':
          description: Static HTML and plain text, with the change since the cell's last capture.
          content:
            application/json:
              schema:
                type: object
                required: [text/html, text/plain]
                additionalProperties: false
                properties: {text/html: {type: string}, text/plain: {type: string}}
            text/plain: {schema: {type: string}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  table:
    get:
      operationId: getTable
      summary: One table, for the whole report or a window
      description: A Nsight Compute report has one table, `launches`, and no windows.
      tags: [analysis]
      x-needs: R
      parameters:
        - $ref: '#/components/parameters/Report'
        - {name: name, in: path, required: true, schema: {type: string, examples: [cuda_gpu_kern_sum]}}
        - $ref: '#/components/parameters/Start'
        - $ref: '#/components/parameters/End'
        - {name: limit, in: query, schema: {type: integer, minimum: 0}}
        - $ref: '#/components/parameters/MaxRows'
        - {name: q, in: query, description: 'Only the rows in which a column of text holds this, in any case.', schema: {type: string}}
        - {name: format, in: query, schema: {enum: [json, csv], default: json}}
      responses:
        '200':
          description: The rows, the costliest first; none if the table was not recorded.
          content:
            application/json:
              schema:
                type: object
                required: [rows]
                additionalProperties: false
                properties:
                  left_out: {$ref: 'excerpts.yaml#/components/schemas/LeftOut'}
                  rows:
                    type: array
                    items:
                      anyOf:
                        - $ref: 'nsys.yaml#/components/schemas/NsysRow'
                        - {$ref: 'ncu.yaml#/components/schemas/Launch', unevaluatedProperties: false}
            text/csv: {schema: {type: string}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  lanes:
    get:
      operationId: getLanes
      summary: The timeline's layout
      tags: [analysis]
      x-needs: R
      parameters: [$ref: '#/components/parameters/Report']
      responses:
        '200':
          description: Groups and lanes.
          content: {application/json: {schema: {$ref: 'nsys.yaml#/components/schemas/NsysLanes'}}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  timeline:
    get:
      operationId: getTimeline
      summary: A window of the timeline, at most two items a pixel
      tags: [analysis]
      x-needs: R
      parameters:
        - $ref: '#/components/parameters/Report'
        - $ref: '#/components/parameters/Start'
        - $ref: '#/components/parameters/End'
        - {name: width, in: query, description: In pixels., schema: {type: integer, minimum: 1, default: 1000}}
        - {name: lanes, in: query, description: Ids and inclusive ranges; all if absent., schema: {type: string, examples: ['0-3,7']}}
      responses:
        '200':
          description: The lanes' items.
          content: {application/json: {schema: {$ref: 'nsys.yaml#/components/schemas/NsysTimeline'}}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  event:
    get:
      operationId: getEvent
      summary: One event, by its id
      tags: [analysis]
      x-needs: R
      parameters:
        - $ref: '#/components/parameters/Report'
        - {name: event, in: path, required: true, schema: {type: integer, minimum: 0}}
      responses:
        '200': {$ref: '#/components/responses/Event'}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  eventAt:
    get:
      operationId: getEventAt
      summary: The longest event of a lane in a window, such as one pixel
      tags: [analysis]
      x-needs: R
      parameters:
        - $ref: '#/components/parameters/Report'
        - {name: lane, in: query, required: true, schema: {type: integer, minimum: 0}}
        - $ref: '#/components/parameters/Start'
        - $ref: '#/components/parameters/End'
      responses:
        '200': {$ref: '#/components/responses/Event'}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  search:
    get:
      operationId: searchEvents
      summary: The next or previous event whose name holds a text; wraps around
      tags: [analysis]
      x-needs: R
      parameters:
        - $ref: '#/components/parameters/Report'
        - {name: q, in: query, required: true, description: 'A part of a name in any case or, if no name has it, words of one.', schema: {type: string}}
        - {name: from_event, in: query, description: Go on from this match., schema: {type: integer, minimum: 0}}
        - {name: from_ns, in: query, description: Or start at this time., schema: {type: integer}}
        - {name: exact, in: query, description: Match whole names only., schema: {type: boolean, default: false}}
        - {name: folded, in: query, description: '`q` is the name of a row of `ranges` or `operators`.', schema: {type: boolean, default: false}}
        - $ref: '#/components/parameters/Start'
        - $ref: '#/components/parameters/End'
        - {name: backward, in: query, schema: {type: boolean, default: false}}
      responses:
        '200':
          description: The match, and how many there are.
          content: {application/json: {schema: {$ref: 'nsys.yaml#/components/schemas/NsysSearch'}}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  compare:
    get:
      operationId: compareReports
      summary: What changed between two reports of one tool
      tags: [analysis]
      x-needs: R
      parameters:
        - {name: base, in: query, required: true, description: A report's id., schema: {type: string}}
        - {name: new, in: query, required: true, description: A report's id., schema: {type: string}}
        - {name: kind, in: query, description: Only rows of this kind., schema: {$ref: '#/components/schemas/ChangeKind'}}
        - {name: offset, in: query, description: How many rows to skip., schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, description: 'How many rows to give; if absent, 1000, or 15 as text.', schema: {type: integer, minimum: 0, maximum: 10000}}
        - $ref: '#/components/parameters/Format'
      responses:
        '200':
          description: The comparison.
          content:
            application/json: {schema: {$ref: '#/components/schemas/Comparison'}}
            text/plain: {schema: {type: string}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
components:
  parameters:
    MaxRows: {name: max_rows, in: query, description: 'Cuts every list of the reply to this length. JSON then says what is missing in `left_out`.', schema: {type: integer, minimum: 1, maximum: 10000}}
    Report: {name: id, in: path, required: true, schema: {type: string}}
    Format: {name: format, in: query, description: '`text` is what the command line prints.', schema: {enum: [json, text], default: json}}
    Start: {name: start_ns, in: query, description: The window's start; open if absent., schema: {type: integer}}
    End: {name: end_ns, in: query, description: "The window's end, which it excludes; open if absent.", schema: {type: integer}}
  responses:
    Event:
      description: The event, with its details and links.
      content: {application/json: {schema: {$ref: 'nsys.yaml#/components/schemas/NsysEvent'}}}
  schemas:
    Summary:
      oneOf:
        - $ref: 'nsys.yaml#/components/schemas/NsysSummary'
        - $ref: 'ncu.yaml#/components/schemas/NcuSummary'
    Comparison:
      type: object
      required: [tool, verdict, reason, message, busy, measure, measures, rows, row_count, next, kinds, warnings]
      additionalProperties: false
      properties:
        tool: {enum: [nsys, ncu]}
        verdict: {enum: [faster, slower, unclear]}
        reason: {enum: [noise, different_work, incomplete, null], description: Why the verdict is `unclear`; else null.}
        message: {type: string, description: 'The verdict in a few sentences, of which the first is its headline.'}
        busy: {type: boolean, description: Whether either capture waited for a core for a tenth of its time.}
        measure:
          description: The one of `measures` that decided; null if nothing could be compared.
          anyOf: [$ref: '#/components/schemas/Measure', type: 'null']
        measures: {type: array, description: The totals that both reports have., items: {$ref: '#/components/schemas/Measure'}}
        rows: {type: array, description: The largest change first; those within noise last., items: {$ref: '#/components/schemas/Change'}}
        warnings: {type: array, description: Why either report's manifest could not be used., items: {type: string}}
        row_count: {type: integer, description: The rows on all pages.}
        next: {type: [integer, 'null'], description: The next page's `offset`; null on the last.}
        kinds:
          description: The kinds that have rows, whichever was asked for.
          type: array
          items:
            type: object
            required: [kind, count]
            additionalProperties: false
            properties: {kind: {$ref: '#/components/schemas/ChangeKind'}, count: {type: integer}}
    ChangeKind: {enum: [kernel, graph, memory, nvtx, cuda_api, line], description: Kinds overlap in time; add up only within one.}
    Measure:
      type: object
      required: [id, label, base_ns, new_ns, delta_ns, noise_ns, speedup, speedup_low, speedup_high, change]
      additionalProperties: false
      properties:
        id: {enum: [cell_time, gpu_busy, elapsed, kernel_time, steady_time, step_time, launch_time, job_time]}
        label: {type: string, examples: [GPU busy time]}
        base_ns: {type: integer}
        new_ns: {type: integer}
        delta_ns: {type: integer, description: New less base.}
        noise_ns: {type: integer, description: A difference up to this is not a change.}
        speedup: {type: [number, 'null'], description: Base over new.}
        speedup_low: {type: number, description: The least speed-up that noise leaves open; below 1 is slower.}
        speedup_high: {type: number, description: The greatest.}
        change: {enum: [faster, slower, same]}
    Change:
      type: object
      required: [kind, name, short_name, base_name, base_ns, new_ns, delta_ns, noise_ns, speedup, base_count, new_count, change]
      additionalProperties: false
      properties:
        kind: {$ref: '#/components/schemas/ChangeKind'}
        name: {type: string}
        short_name: {type: string}
        base_name: {type: [string, 'null'], description: Set where a kernel was paired with one of another name.}
        base_ns: {type: [integer, 'null']}
        new_ns: {type: [integer, 'null']}
        delta_ns: {type: integer}
        noise_ns: {type: integer}
        speedup: {type: [number, 'null']}
        base_count: {type: integer, description: 'Calls, or samples for a line.'}
        new_count: {type: integer}
        change: {enum: [faster, slower, same, appeared, gone]}
