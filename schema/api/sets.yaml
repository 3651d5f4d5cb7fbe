# Several reports as the ranks of one job. Times are on the job's clock: a member's own, plus its
# `offset_ns`. Each question waits for the imports, and fails with `not_one_job` if they show that.
paths:
  sets:
    post:
      operationId: addSet
      summary: Open reports as one job
      description: Files are listed as reports, but not waited for. The same files give the same id. Sets are forgotten when the daemon stops.
      tags: [sets]
      x-needs: R
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                paths: {type: [array, 'null'], description: 'Jupyter paths of files, or of folders on the local disk.', items: {type: string}}
                ids: {type: [array, 'null'], description: Of listed reports., items: {type: string}}
      responses:
        '200': {$ref: '#/components/responses/Set'}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  set:
    get:
      operationId: getSet
      summary: A set's files
      tags: [sets]
      x-needs: R
      parameters: [$ref: '#/components/parameters/Set']
      responses:
        '200': {$ref: '#/components/responses/Set'}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  summary:
    get:
      operationId: getSetSummary
      summary: The ranks, their clocks, and who holds the others up
      tags: [sets]
      x-needs: R
      parameters:
        - $ref: '#/components/parameters/Set'
        - $ref: 'analysis.yaml#/components/parameters/Start'
        - $ref: 'analysis.yaml#/components/parameters/End'
        - $ref: 'analysis.yaml#/components/parameters/MaxRows'
      responses:
        '200':
          description: The summary.
          content: {application/json: {schema: {$ref: '#/components/schemas/SetSummary'}}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  brief:
    get:
      operationId: getSetBrief
      summary: The short summary of a job, as a MIME bundle
      tags: [sets]
      x-needs: R
      parameters:
        - $ref: '#/components/parameters/Set'
        - $ref: 'analysis.yaml#/components/parameters/Format'
        - {name: longer, in: query, description: 'More findings and rows, as `cellsight report` prints.', schema: {type: boolean, default: false}}
        - $ref: 'analysis.yaml#/components/parameters/Start'
        - $ref: 'analysis.yaml#/components/parameters/End'
        - $ref: 'analysis.yaml#/components/parameters/MaxRows'
      responses:
        '200':
          description: Static HTML and plain text.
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
      operationId: getSetTable
      summary: One table, for the whole job or a window
      tags: [sets]
      x-needs: R
      parameters:
        - $ref: '#/components/parameters/Set'
        - {name: name, in: path, required: true, schema: {type: string, examples: [ranks]}}
        - $ref: 'analysis.yaml#/components/parameters/Start'
        - $ref: 'analysis.yaml#/components/parameters/End'
        - $ref: 'analysis.yaml#/components/parameters/MaxRows'
        - {name: limit, in: query, schema: {type: integer, minimum: 0}}
        - {name: format, in: query, schema: {enum: [json, csv], default: json}}
        - {name: q, in: query, description: Only the rows that hold this text., schema: {type: string}}
      responses:
        '200':
          description: The rows.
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
                    items: {anyOf: [$ref: '#/components/schemas/JobRow', $ref: '#/components/schemas/SetSumRow']}
            text/csv: {schema: {type: string}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  lanes:
    get:
      operationId: getSetLanes
      summary: The layout of the job's timeline
      description: Each rank has a group of kind `rank`, whose one lane is its folded row. The groups of its report are inside that.
      tags: [sets]
      x-needs: R
      parameters: [$ref: '#/components/parameters/Set']
      responses:
        '200':
          description: Groups and lanes.
          content: {application/json: {schema: {$ref: 'nsys.yaml#/components/schemas/NsysLanes'}}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  timeline:
    get:
      operationId: getSetTimeline
      summary: A window of the job's timeline
      tags: [sets]
      x-needs: R
      parameters:
        - $ref: '#/components/parameters/Set'
        - $ref: 'analysis.yaml#/components/parameters/Start'
        - $ref: 'analysis.yaml#/components/parameters/End'
        - {name: width, in: query, description: In pixels., schema: {type: integer, minimum: 1, default: 1000}}
        - {name: lanes, in: query, description: Ids and inclusive ranges; the folded rows if absent., schema: {type: string, examples: ['0-3,7']}}
      responses:
        '200':
          description: The lanes' items.
          content: {application/json: {schema: {$ref: 'nsys.yaml#/components/schemas/NsysTimeline'}}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  event:
    get:
      operationId: getSetEvent
      summary: One event, by its id in the set
      tags: [sets]
      x-needs: R
      parameters:
        - $ref: '#/components/parameters/Set'
        - {name: event, in: path, required: true, schema: {type: integer, minimum: 0}}
      responses:
        '200': {$ref: 'analysis.yaml#/components/responses/Event'}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  eventAt:
    get:
      operationId: getSetEventAt
      summary: The longest event of a lane in a window; of a folded row, the longest collective
      tags: [sets]
      x-needs: R
      parameters:
        - $ref: '#/components/parameters/Set'
        - {name: lane, in: query, required: true, schema: {type: integer, minimum: 0}}
        - $ref: 'analysis.yaml#/components/parameters/Start'
        - $ref: 'analysis.yaml#/components/parameters/End'
      responses:
        '200': {$ref: 'analysis.yaml#/components/responses/Event'}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  search:
    get:
      operationId: searchSetEvents
      summary: The next or previous event of any rank whose name holds a text; wraps around
      tags: [sets]
      x-needs: R
      parameters:
        - $ref: '#/components/parameters/Set'
        - {name: q, in: query, required: true, schema: {type: string}}
        - {name: from_event, in: query, description: Go on from this match., schema: {type: integer, minimum: 0}}
        - {name: from_ns, in: query, description: Or start at this time., schema: {type: integer}}
        - {name: exact, in: query, description: Match whole names only., schema: {type: boolean, default: false}}
        - {name: backward, in: query, schema: {type: boolean, default: false}}
        - {name: folded, in: query, description: Match the ranges whose names fold to the text., schema: {type: boolean, default: false}}
        - $ref: 'analysis.yaml#/components/parameters/Start'
        - $ref: 'analysis.yaml#/components/parameters/End'
      responses:
        '200':
          description: The match, and how many there are.
          content: {application/json: {schema: {$ref: 'nsys.yaml#/components/schemas/NsysSearch'}}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  compare:
    get:
      operationId: compareSets
      summary: What changed between two jobs
      description: The rows are those of one rank, which the message names.
      tags: [sets]
      x-needs: R
      parameters:
        - {name: base, in: query, required: true, description: A set's id., schema: {type: string}}
        - {name: new, in: query, required: true, description: A set's id., schema: {type: string}}
        - {name: kind, in: query, description: Only rows of this kind., schema: {$ref: 'analysis.yaml#/components/schemas/ChangeKind'}}
        - {name: offset, in: query, description: How many rows to skip., schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, description: 'How many rows to give; if absent, 1000, or 15 as text.', schema: {type: integer, minimum: 0, maximum: 10000}}
        - $ref: 'analysis.yaml#/components/parameters/Format'
      responses:
        '200':
          description: The comparison.
          content:
            application/json: {schema: {$ref: 'analysis.yaml#/components/schemas/Comparison'}}
            text/plain: {schema: {type: string}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
components:
  parameters:
    Set: {name: id, in: path, required: true, schema: {type: string}}
  responses:
    Set:
      description: The set.
      content: {application/json: {schema: {$ref: '#/components/schemas/ReportSet'}}}
  schemas:
    ReportSet:
      type: object
      required: [id, name, members]
      additionalProperties: false
      properties:
        id: {type: string}
        name: {type: string, description: "What the files' names have in common, or else their folder's."}
        members:
          type: array
          items:
            type: object
            required: [report_id, name, path]
            additionalProperties: false
            properties:
              report_id: {type: [string, 'null'], description: Null for a file that is not there or is no report.}
              name: {type: string}
              path: {type: [string, 'null']}
    SetSummary:
      type: object
      required: [tool, name, duration_ns, start_ns, end_ns, focus, event_count, alignment, problems, findings, ranks, warnings, tables]
      additionalProperties: false
      properties:
        left_out: {$ref: 'excerpts.yaml#/components/schemas/LeftOut'}
        tool: {const: nsys}
        name: {type: string}
        duration_ns: {type: integer}
        start_ns: {type: integer, description: Of the first event of any rank.}
        end_ns: {type: integer}
        focus:
          description: "The view to open with: the span of the collectives, or with none that of the events."
          type: object
          required: [start_ns, end_ns]
          additionalProperties: false
          properties: {start_ns: {type: integer}, end_ns: {type: integer}}
        event_count: {type: integer}
        alignment:
          type: object
          required: [method, error_ns, message]
          additionalProperties: false
          properties:
            method: {enum: [one_clock, wall_time, collectives]}
            error_ns: {type: [integer, 'null'], description: "The largest of the ranks'; null if any is unknown."}
            message: {type: string}
        problems:
          type: array
          items:
            type: object
            required: [rank, name, kind, message]
            additionalProperties: false
            properties:
              rank: {type: [integer, 'null']}
              name: {type: [string, 'null'], description: Of its file.}
              kind: {enum: [missing, damaged, short]}
              message: {type: string}
        findings: {type: array, description: 'A `straggler` first; then those of the rank that sets the pace, the costliest first.', items: {$ref: 'nsys.yaml#/components/schemas/NsysFinding'}}
        ranks: {type: array, items: {$ref: '#/components/schemas/RankRow'}}
        warnings: {type: array, items: {type: string}}
        tables: {type: array, description: The tables that have rows., items: {type: string}}
    JobRow:
      anyOf:
        - $ref: '#/components/schemas/RankRow'
        - $ref: '#/components/schemas/CollectiveRow'
        - $ref: '#/components/schemas/CollectiveCallRow'
        - $ref: '#/components/schemas/RankStepRow'
    RankRow:
      description: A row of ranks, which is in the order of their numbers. The three times of collectives are null if none of the rank's was matched.
      type: object
      required: [rank, host, gpu_busy_ns, wait_ns, transfer_ns, late_ns, collectives, pid, offset_ns, error_ns, file, report_id, lane]
      additionalProperties: false
      properties:
        rank: {type: integer}
        host: {type: [string, 'null']}
        gpu_busy_ns: {type: [integer, 'null'], description: 'The union of its GPU work, collectives included; null with none.'}
        wait_ns: {type: [integer, 'null'], description: 'In collectives, until the last rank came.'}
        transfer_ns: {type: [integer, 'null'], description: The rest of its time in them.}
        late_ns: {type: [integer, 'null'], description: How long it held the others up.}
        collectives: {type: integer, description: Its calls that were matched with other ranks'.}
        pid: {type: [integer, 'null']}
        offset_ns: {type: integer, description: What is added to the times of its file.}
        error_ns: {type: [integer, 'null'], description: How far off that may be; null if no collective tells.}
        file: {type: [string, 'null'], description: The name of its file; null inside one report.}
        report_id: {type: [string, 'null']}
        lane: {type: [integer, 'null'], description: 'Its folded row; inside one report, its first lane.'}
    CollectiveRow:
      description: A row of collectives. Times are added up over the ranks. A window takes the collectives that meet it whole.
      type: object
      required: [name, library, count, total_ns, wait_ns, transfer_ns]
      additionalProperties: false
      properties:
        name: {type: string}
        library: {enum: [nccl, mpi, gloo, sampled], description: '`sampled` is torch.distributed, seen only in Python samples.'}
        count: {type: integer}
        total_ns: {type: integer}
        wait_ns: {type: integer}
        transfer_ns: {type: integer}
    CollectiveCallRow:
      description: A row of collective_calls, which has one for each collective, the longest wait first.
      type: object
      required: [name, start_ns, end_ns, ranks, last_rank, wait_ns, transfer_ns]
      additionalProperties: false
      properties:
        name: {type: string}
        start_ns: {type: integer}
        end_ns: {type: integer}
        ranks: {type: integer, description: How many take part.}
        last_rank: {type: integer}
        wait_ns: {type: integer, description: 'Added up over the ranks, like the next.'}
        transfer_ns: {type: integer}
    RankStepRow:
      description: A row of rank_steps, which is one cell of a heat map with at most 200 columns.
      type: object
      required: [rank, step, count, unit, start_ns, end_ns, wait_ns, late_ns]
      additionalProperties: false
      properties:
        rank: {type: integer}
        step: {type: integer, description: 'The first in the column, from 0.'}
        count: {type: integer, description: How many the column covers.}
        unit: {enum: [step, collective], description: A job with no steps is divided at the ends of its collectives.}
        start_ns: {type: integer}
        end_ns: {type: integer}
        wait_ns: {type: integer}
        late_ns: {type: integer}
    SetSumRow:
      description: A row of a table whose name ends in _sum, added up over the files. Only cuda_gpu_mem_size_sum is in bytes.
      type: object
      required: [name, count]
      additionalProperties: false
      properties:
        name: {type: string}
        short_name: {type: string, description: Kernels only.}
        count: {type: integer}
        total_ns: {type: integer}
        mean_ns: {type: integer}
        min_ns: {type: integer}
        max_ns: {type: integer}
        total_bytes: {type: integer}
        mean_bytes: {type: integer}
        min_bytes: {type: integer}
        max_bytes: {type: integer}
