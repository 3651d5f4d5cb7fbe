openapi: 3.1.0
info:
  title: Cellsight
  version: '1'
  description: >-
    Profiles notebook cells with Nsight Systems and Nsight Compute. A body is JSON whatever its
    Content-Type, and an empty one is {}. Replies hold exactly the fields that are listed here,
    and later versions may add more. `x-needs` is what Jupyter's authorizer must grant:
    K is read on kernels, X execute on kernels, R read on contents, W write on contents.
  license: {name: Apache-2.0, identifier: Apache-2.0}
servers: [{url: /cellsight/v1, description: "Under Jupyter's base_url."}]
security: [{token: []}]

paths:
  /status:
    get:
      summary: The versions of the daemon and of the tools that it finds.
      x-needs: K
      responses:
        '200': {description: The status., content: {application/json: {schema: {$ref: '#/components/schemas/Status'}}}}
        default: {$ref: '#/components/responses/Error'}
  /tools/{name}/flags:
    get:
      summary: The flags that the installed tool's help lists.
      x-needs: K
      parameters: [{name: name, in: path, required: true, schema: {enum: [nsys, ncu]}}]
      responses:
        '200':
          description: Their long names, with the dashes.
          content:
            application/json:
              schema:
                type: object
                required: [flags]
                additionalProperties: false
                properties: {flags: {type: array, items: {type: string}}}
        default: {$ref: '#/components/responses/Error'}
  /doctor: {$ref: 'api/doctor.yaml#/paths/doctor'}
  /settings:
    get:
      summary: The settings in force, without passwords.
      x-needs: K
      responses: &settings
        '200': {description: The settings., content: {application/json: {schema: {$ref: settings.json}}}}
        default: {$ref: '#/components/responses/Error'}
    patch:
      summary: Applies a JSON merge patch, all of it or none. Null resets.
      x-needs: KX
      requestBody: {content: {application/json: {schema: {type: object}}}}
      responses: *settings
  /settings/schema:
    get:
      summary: The settings' JSON Schema.
      x-needs: K
      responses:
        '200': {description: The schema., content: {application/json: {schema: {type: object, required: [properties], additionalProperties: true}}}}
        default: {$ref: '#/components/responses/Error'}
  /settings/warnings:
    get:
      summary: The settings in force that will not work here. It runs the tools to judge their flags.
      x-needs: KX
      responses:
        '200': {description: The warnings., content: {application/json: {schema: {$ref: '#/components/schemas/SettingWarnings'}}}}
        default: {$ref: '#/components/responses/Error'}

  /kernels:
    get:
      summary: All of this server's kernels.
      x-needs: K
      responses:
        '200':
          description: The kernels.
          content:
            application/json:
              schema:
                type: object
                required: [kernels]
                additionalProperties: false
                properties: {kernels: {type: array, items: {$ref: '#/components/schemas/Kernel'}}}
        default: {$ref: '#/components/responses/Error'}
  /kernels/{id}:
    parameters: &id [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      summary: One kernel.
      x-needs: K
      responses: &kernel
        '200': {description: The kernel., content: {application/json: {schema: {$ref: '#/components/schemas/Kernel'}}}}
        default: {$ref: '#/components/responses/Error'}
  /kernels/{id}/enable:
    parameters: *id
    post:
      summary: Puts the kernel under a tool. Everything is checked before it is restarted.
      x-needs: X
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [tool]
              additionalProperties: false
              properties:
                tool: {enum: [nsys, ncu]}
                args: {$ref: '#/components/schemas/Args', description: "Left out, the setting <tool>.args."}
                restart: &restart {type: [boolean, 'null'], default: true, description: "If false, it acts at the next restart."}
      responses: *kernel
  /kernels/{id}/disable:
    parameters: *id
    post:
      summary: Takes the kernel from under its tool.
      x-needs: X
      requestBody:
        content:
          application/json:
            schema: {type: object, additionalProperties: false, properties: {restart: *restart}}
      responses: *kernel
  /kernels/{id}/start:
    parameters: *id
    post:
      summary: Starts a capture, once the last one is written.
      x-needs: X
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                args: {$ref: '#/components/schemas/Args'}
                name: &name {type: [string, 'null'], description: "The report's base name. On a collision it gets a suffix."}
                notebook: &text {type: [string, 'null']}
                cell_id: *text
                source: *text
      responses: *kernel
  /kernels/{id}/stop:
    parameters: *id
    post:
      summary: Stops a capture. With `report_id` it can be repeated safely.
      x-needs: X
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                report_id: *text
                wait: &wait {type: [boolean, 'null'], default: true, description: "If false, the answer is 202 and comes early."}
      responses:
        '200': {description: The report is written., content: &stopped {application/json: {schema: {$ref: '#/components/schemas/Stopped', unevaluatedProperties: false}}}}
        '202': {description: The kernel is free., content: *stopped}
        default: {$ref: '#/components/responses/Error'}
  /kernels/{id}/profile:
    parameters: *id
    post:
      summary: Waits for the kernel's turn, and captures one cell, with no stdin.
      x-needs: X
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [code]
              additionalProperties: false
              properties:
                code: {type: string}
                repeat: {type: [integer, 'null'], minimum: 1, maximum: 100, description: How many times to run it in the one capture.}
                args: {$ref: '#/components/schemas/Args'}
                name: *name
                notebook: *text
                cell_id: *text
                wait: *wait
      responses:
        '200':
          description: The report is written.
          content: &profiled
            application/json:
              schema:
                allOf: [{$ref: '#/components/schemas/Stopped'}, {$ref: '#/components/schemas/Outputs'}]
                unevaluatedProperties: false
        '202': {description: The kernel is free., content: *profiled}
        default: {$ref: '#/components/responses/Error'}

  /reports:
    get:
      summary: A page of reports, newest first.
      x-needs: R
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: cursor, in: query, description: "An earlier reply's `next`.", schema: {type: string}}
        - {name: q, in: query, description: "Words, in any case and order, of the path, the notebook or the start of the source.", schema: {type: string}}
      responses:
        '200':
          description: The page.
          content: {application/json: {schema: {$ref: '#/components/schemas/ReportPage'}}}
        default: {$ref: '#/components/responses/Error'}
    post:
      summary: Lists and indexes a file. The same file keeps its id, and is read again if it changed.
      x-needs: R
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [path]
              additionalProperties: false
              properties: {path: {type: string, description: A Jupyter path.}, wait: *wait}
      responses:
        '200': {description: It is indexed., content: &report {application/json: {schema: {$ref: '#/components/schemas/Report'}}}}
        '202': {description: It is being indexed., content: *report}
        default: {$ref: '#/components/responses/Error'}
  /reports/{id}:
    parameters: *id
    get:
      summary: One report, with its whole source, its cells and the tool's output.
      x-needs: R
      responses:
        '200': {description: The report., content: *report}
        default: {$ref: '#/components/responses/Error'}
    patch:
      summary: Pins it as its cell's baseline, in place of any other, or takes its pin off.
      x-needs: W
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [pinned]
              additionalProperties: false
              properties: {pinned: {type: boolean}}
      responses:
        '200': {description: The report., content: *report}
        default: {$ref: '#/components/responses/Error'}
    delete:
      summary: Ends its import, and takes it off the list.
      x-needs: W
      parameters: [{name: file, in: query, description: Delete its file and its manifest too., schema: {type: boolean, default: false}}]
      responses:
        '204': {description: It is gone.}
        default: {$ref: '#/components/responses/Error'}
  /reports/{id}/outputs:
    parameters: *id
    get:
      summary: The status and outputs of the cell that `profile` ran.
      x-needs: R
      responses:
        '200': {description: Null and none for other reports., content: {application/json: {schema: {$ref: '#/components/schemas/Outputs', unevaluatedProperties: false}}}}
        default: {$ref: '#/components/responses/Error'}
  /reports/{id}/file:
    parameters: *id
    get:
      summary: The file of a report that is `linked` or has no `path`. Jupyter itself serves the others.
      x-needs: R
      responses:
        '200': {description: "The report, with the environment variables that it holds.", content: {application/octet-stream: {}}}
        default: {$ref: '#/components/responses/Error'}
  /reports/{id}/manifest:
    parameters: *id
    get:
      summary: The report's manifest, as a file to save beside it.
      x-needs: R
      responses:
        '200': {description: The manifest., content: {application/json: {schema: {$ref: manifest.json}}}}
        default: {$ref: '#/components/responses/Error'}
  /reports/{id}/summary: {$ref: 'api/analysis.yaml#/paths/summary'}
  /reports/{id}/brief: {$ref: 'api/analysis.yaml#/paths/brief'}
  /reports/{id}/tables/{name}: {$ref: 'api/analysis.yaml#/paths/table'}
  /reports/{id}/lanes: {$ref: 'api/analysis.yaml#/paths/lanes'}
  /reports/{id}/timeline: {$ref: 'api/analysis.yaml#/paths/timeline'}
  /reports/{id}/events/{event}: {$ref: 'api/analysis.yaml#/paths/event'}
  /reports/{id}/event: {$ref: 'api/analysis.yaml#/paths/eventAt'}
  /reports/{id}/search: {$ref: 'api/analysis.yaml#/paths/search'}
  /reports/{id}/matches: {$ref: 'api/excerpts.yaml#/paths/matches'}
  /reports/{id}/source: {$ref: 'api/excerpts.yaml#/paths/source'}
  /reports/{id}/stacks: {$ref: 'api/stacks.yaml#/paths/stacks'}
  /reports/{id}/frames/{frame}/source: {$ref: 'api/stacks.yaml#/paths/source'}
  /reports/{id}/launches/{launch}: {$ref: 'api/ncu.yaml#/paths/launch'}
  /reports/{id}/launches/{launch}/source: {$ref: 'api/ncu.yaml#/paths/source'}
  /sets: {$ref: 'api/sets.yaml#/paths/sets'}
  /sets/{id}: {$ref: 'api/sets.yaml#/paths/set'}
  /sets/{id}/summary: {$ref: 'api/sets.yaml#/paths/summary'}
  /sets/{id}/brief: {$ref: 'api/sets.yaml#/paths/brief'}
  /sets/{id}/tables/{name}: {$ref: 'api/sets.yaml#/paths/table'}
  /sets/{id}/lanes: {$ref: 'api/sets.yaml#/paths/lanes'}
  /sets/{id}/timeline: {$ref: 'api/sets.yaml#/paths/timeline'}
  /sets/{id}/events/{event}: {$ref: 'api/sets.yaml#/paths/event'}
  /sets/{id}/event: {$ref: 'api/sets.yaml#/paths/eventAt'}
  /sets/{id}/search: {$ref: 'api/sets.yaml#/paths/search'}
  /set-comparison: {$ref: 'api/sets.yaml#/paths/compare'}
  /compare: {$ref: 'api/analysis.yaml#/paths/compare'}
  /reports/{id}/export/html: {$ref: 'api/exports.yaml#/paths/html'}
  /reports/{id}/export/perfetto: {$ref: 'api/exports.yaml#/paths/perfetto'}
  /compare/export/html: {$ref: 'api/exports.yaml#/paths/comparison'}
  /sets/{id}/export/html: {$ref: 'api/exports.yaml#/paths/setHtml'}
  /sets/{id}/export/perfetto: {$ref: 'api/exports.yaml#/paths/setPerfetto'}
  /set-comparison/export/html: {$ref: 'api/exports.yaml#/paths/setComparison'}
  /streamers: {$ref: 'api/streamers.yaml#/paths/streamers'}
  /streamers/{id}: {$ref: 'api/streamers.yaml#/paths/streamer'}

  /events:
    get:
      summary: A WebSocket that sends a snapshot, then changes. Each message is an Event.
      x-needs: KR
      responses:
        '101': {description: The WebSocket is open.}
        default: {$ref: '#/components/responses/Error'}

components:
  securitySchemes:
    token: {type: apiKey, in: header, name: Authorization, description: "`token <Jupyter's token>`"}
  responses:
    Error:
      description: A 4xx or 5xx.
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
  schemas:
    Error:
      type: object
      required: [message, reason, hint]
      additionalProperties: false
      properties:
        message: {type: string, minLength: 1, description: What happened.}
        reason: {type: string, pattern: '^[a-z0-9_]+$', description: A stable code.}
        hint: {type: string, minLength: 1, description: What to do.}
    SettingWarnings:
      type: object
      required: [warnings]
      additionalProperties: false
      properties:
        warnings:
          type: array
          items:
            type: object
            required: [setting, message, reason, hint]
            additionalProperties: false
            properties:
              setting: {type: string, description: "Its dotted name, such as nsys.args."}
              message: {type: string}
              reason: {type: string}
              hint: {type: string}
    Args:
      description: A string as typed in a shell, which is split and never run by one; or its words.
      type: [string, array, 'null']
      items: {type: string}
    Tool:
      type: [object, 'null']
      required: [path, version]
      additionalProperties: false
      properties: {path: {type: string}, version: {type: string}}
    Status:
      type: object
      required: [version, pid, tools, warnings, gui]
      additionalProperties: false
      properties:
        version: {type: string}
        pid: {type: integer}
        tools:
          type: object
          required: [nsys, ncu]
          additionalProperties: false
          properties: {nsys: {$ref: '#/components/schemas/Tool'}, ncu: {$ref: '#/components/schemas/Tool'}}
        warnings: &words {type: array, items: {type: string}}
        gui: {type: boolean, description: The setting ui.enabled.}
    Kernel:
      type: object
      required: [id, tool, args, capture_args, next, state, report_id, error]
      additionalProperties: false
      properties:
        id: {type: string, description: "Jupyter's."}
        tool: &tool {enum: [null, nsys, ncu]}
        args: *words
        capture_args: {type: array, items: {type: string}, description: Those of `args` that apply to each capture.}
        next:
          description: What the next restart changes them to, if it does.
          type: [object, 'null']
          required: [tool, args]
          additionalProperties: false
          properties: {tool: *tool, args: *words}
        state: {enum: ['off', ready, collecting, finishing]}
        report_id: *text
        repeat: {type: integer, description: "Of a capture that was started with `--repeat`: how many times its cells are to run."}
        error: &error {oneOf: [{type: 'null'}, {$ref: '#/components/schemas/Error'}]}
    Report:
      type: object
      required: [id, tool, name, path, file, created, size, state, index_state, origin, error,
        kernel_id, notebook, cell_id, source, args, synced, previous_id]
      additionalProperties: false
      properties:
        id: {type: string}
        tool: {enum: [nsys, ncu]}
        name: {type: string}
        path: {type: [string, 'null'], description: "Its Jupyter path, if this server would serve the file."}
        linked: {type: boolean, description: "Whether `path` passes through a link that leaves Jupyter's root."}
        file: {type: string}
        created: &time {type: string, format: date-time}
        size: {type: [integer, 'null']}
        state: {enum: [working, ready, failed], description: Of the file.}
        index_state: {enum: [none, working, ready, failed], description: Of our reading of it.}
        error: *error
        origin: {enum: [api, magic, run, file]}
        kernel_id: *text
        notebook: *text
        cell_id: *text
        source: {type: [string, 'null'], description: "In a list or an event, its first 1,000 characters."}
        args: {type: [array, 'null'], items: {type: string}}
        synced: {type: [boolean, 'null'], description: "Whether the capture waited for the GPU's queued work."}
        previous_id: {type: [string, 'null'], description: The last whole capture of the same cell.}
        version: {type: [string, 'null'], description: Changes whenever its file or its manifest does; null while it has no file.}
        baseline:
          description: "What it is compared with: its cell's pinned report, or else the last whole capture before it. Not in lists or events."
          type: [object, 'null']
          required: [id, pinned]
          additionalProperties: false
          properties: {id: {type: string}, pinned: {type: boolean}}
        pinned: {type: [boolean, 'null'], description: "Whether it is its cell's baseline; null if it cannot be."}
        recorded: {type: [string, 'null'], format: date-time, description: When it was recorded; null for a file that has yet to be read.}
        tool_output: *text
        cells:
          type: [array, 'null']
          items:
            type: object
            required: [source, execution_count, cell_id, started, ended]
            additionalProperties: false
            properties:
              source: {type: string}
              execution_count: {type: [integer, 'null']}
              cell_id: *text
              started: *time
              ended: *time
              run: {type: integer, description: "With `--repeat`: which run it belongs to, from 0."}
              status:
                enum: [ok, error, interrupted, stopped, null]
                description: "`stopped`: the capture holds only a part of the cell. Null or absent where unknown."
    ReportPage:
      type: object
      required: [reports, next]
      additionalProperties: false
      properties:
        reports: {type: array, items: {$ref: '#/components/schemas/Report'}}
        next: *text
    Stopped:
      type: object
      required: [report, tool_output]
      properties: {report: {$ref: '#/components/schemas/Report'}, tool_output: *text}
    Outputs:
      type: object
      required: [status, outputs]
      properties:
        status: {enum: [ok, error, interrupted, null]}
        outputs:
          description: "nbformat's."
          type: array
          items:
            type: object
            required: [output_type]
            additionalProperties: true
            properties: {output_type: {enum: [stream, display_data, execute_result, error]}}
    Event:
      description: A message on the WebSocket. Skip a type that you do not know.
      oneOf:
        - type: object
          required: [type, kernels, reports, settings]
          additionalProperties: false
          properties:
            type: {const: snapshot}
            kernels: {type: array, items: {$ref: '#/components/schemas/Kernel'}}
            reports: {type: array, items: {$ref: '#/components/schemas/Report'}, description: The newest 100.}
            settings: {$ref: settings.json}
        - type: object
          required: [type, kernel]
          additionalProperties: false
          properties: {type: {const: kernel}, kernel: {$ref: '#/components/schemas/Kernel'}}
        - type: object
          required: [type, report]
          additionalProperties: false
          properties: {type: {const: report}, report: {$ref: '#/components/schemas/Report'}}
        - type: object
          required: [type, streamer]
          additionalProperties: false
          properties:
            type: {const: streamer}
            streamer: {$ref: 'api/streamers.yaml#/components/schemas/StreamerState', unevaluatedProperties: false}
        - type: object
          required: [type, id]
          additionalProperties: false
          properties: {type: {enum: [kernel_removed, report_removed, streamer_removed]}, id: {type: string}}
        - type: object
          required: [type, report_id, stage, fraction]
          additionalProperties: false
          properties:
            type: {const: progress}
            report_id: {type: string}
            stage: {type: string, examples: [converting, exporting, indexing]}
            fraction: {type: [number, 'null'], minimum: 0, maximum: 1, description: Of the whole import.}
        - type: object
          required: [type, settings]
          additionalProperties: false
          properties: {type: {const: settings}, settings: {$ref: settings.json}}
