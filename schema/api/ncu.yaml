# One launch of a Nsight Compute report. The list of launches is the table `launches`.
paths:
  launch:
    get:
      operationId: getLaunch
      summary: A launch's sections, ranked advice and roofline
      tags: [analysis]
      x-needs: R
      parameters: [$ref: 'analysis.yaml#/components/parameters/Report', $ref: '#/components/parameters/Launch', $ref: 'analysis.yaml#/components/parameters/MaxRows']
      responses:
        '200':
          description: The launch.
          content: {application/json: {schema: {$ref: '#/components/schemas/LaunchDetails'}}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  source:
    get:
      operationId: getLaunchSource
      summary: A launch's source lines with their stalls
      description: The first call for a launch runs ncu, which takes a second or two.
      tags: [analysis]
      x-needs: R
      parameters: [$ref: 'analysis.yaml#/components/parameters/Report', $ref: '#/components/parameters/Launch', $ref: 'analysis.yaml#/components/parameters/MaxRows']
      responses:
        '200':
          description: The source.
          content: {application/json: {schema: {$ref: '#/components/schemas/Source'}}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
components:
  parameters:
    Launch: {name: launch, in: path, required: true, description: ncu's launch id., schema: {type: integer, minimum: 0}}
  schemas:
    Launch:
      description: A row of the table `launches`. What ncu did not record is null.
      type: object
      required: [id, name, short_name, duration_ns, compute_percent, memory_percent, achieved_occupancy_percent,
        theoretical_occupancy_percent, registers, grid, block, device, device_name, compute_capability, stream, process,
        memory_unit, waves, dram_percent]
      properties:
        id: {type: integer}
        name: {type: string}
        short_name: {type: string}
        duration_ns: {type: [integer, 'null']}
        compute_percent: {type: [number, 'null'], description: Of the device's peak.}
        memory_percent: {type: [number, 'null'], description: Of the device's peak.}
        achieved_occupancy_percent: {type: [number, 'null']}
        theoretical_occupancy_percent: {type: [number, 'null']}
        registers: {type: [integer, 'null'], description: For each thread.}
        grid: {type: [string, 'null'], examples: ['(64, 64, 1)']}
        block: {type: [string, 'null']}
        device: {type: [integer, 'null']}
        device_name: {type: [string, 'null']}
        compute_capability: {type: [string, 'null']}
        stream: {type: [integer, 'null']}
        process: {type: [string, 'null']}
        memory_unit: {enum: [DRAM, L2, L1, null], description: 'The busiest, which `memory_percent` is of. L1 includes shared memory.'}
        waves: {type: [number, 'null'], description: 'Its blocks, over those that the GPU can hold at once.'}
        dram_percent: {type: [number, 'null'], description: Of DRAM's peak throughput.}
    LaunchDetails:
      allOf: [$ref: '#/components/schemas/Launch']
      required: [bound, advice, sections, roofline]
      unevaluatedProperties: false
      properties:
        left_out: {$ref: 'excerpts.yaml#/components/schemas/LeftOut'}
        bound: {type: string, description: A sentence that says what bounds it.}
        advice:
          description: By estimated speed-up, then warnings without one, then notes. Rules that failed come last.
          type: array
          items:
            type: object
            required: [rule, title, overruled, kind, message, section, speedup_percent, speedup_scope]
            additionalProperties: false
            properties:
              rule: {type: string, examples: [UncoalescedGlobalAccess]}
              title: {type: string, examples: [Uncoalesced global access]}
              overruled: {type: boolean, description: What bounds the launch keeps this from helping.}
              kind: {enum: [optimization, warning, info, error]}
              message: {type: string, description: ncu's own words.}
              section: {type: string}
              speedup_percent: {type: [number, 'null'], description: The share of the time that could be saved.}
              speedup_scope: {enum: [global, local, null], description: Of the launch's time (global) or of one hardware unit's (local).}
        sections:
          type: array
          items:
            type: object
            required: [name, metrics]
            additionalProperties: false
            properties:
              name: {type: string}
              metrics:
                type: array
                items:
                  type: object
                  required: [name, metric, group, value, unit]
                  additionalProperties: false
                  properties:
                    name: {type: string, description: ncu's label.}
                    metric: {type: string, examples: [gpu__time_duration.sum]}
                    group: {type: [string, 'null'], description: The section's table or chart; null for its headline metrics.}
                    value: {type: [number, string, 'null']}
                    unit: {type: string, description: 'A base unit: ns, byte, hz, %…, or empty.'}
        roofline:
          description: Null unless its metrics were recorded. Peaks and points pair up by name (FP16, FP32, FP64).
          type: [object, 'null']
          required: [peaks, bandwidths, points]
          additionalProperties: false
          properties:
            peaks:
              type: array
              items: {type: object, required: [name, flops], additionalProperties: false, properties: {name: {type: string}, flops: {type: number}}}
            bandwidths:
              type: array
              items: {type: object, required: [name, bytes_per_s], additionalProperties: false, properties: {name: {type: string}, bytes_per_s: {type: number}}}
            points:
              description: Only precisions that the launch used. `intensity` is operations for each DRAM byte.
              type: array
              items:
                type: object
                required: [name, intensity, flops]
                additionalProperties: false
                properties: {name: {type: string}, intensity: {type: number}, flops: {type: number}}
    Source:
      type: object
      required: [kind, note, samples, files]
      additionalProperties: false
      properties:
        left_out: {$ref: 'excerpts.yaml#/components/schemas/LeftOut'}
        kind: {enum: [cuda, sass, none], description: SASS is given when the kernel was built without line information.}
        note: {type: [string, 'null'], description: 'What is missing, and how to record it.'}
        samples: {type: integer, description: Stall samples of all lines; 0 if none were recorded.}
        files:
          description: The most sampled first. SASS is one file, whose `line` counts instructions.
          type: array
          items:
            type: object
            required: [file, samples, lines]
            additionalProperties: false
            properties:
              file: {type: string}
              samples: {type: integer}
              lines:
                description: Only the lines that have instructions, in order.
                type: array
                items:
                  type: object
                  required: [line, text, samples, instructions, stalls]
                  additionalProperties: false
                  properties:
                    line: {type: integer}
                    text: {type: [string, 'null'], description: Null if the report does not hold the source file.}
                    samples: {type: [integer, 'null']}
                    instructions: {type: [integer, 'null'], description: Warp instructions executed.}
                    stalls:
                      description: The largest first.
                      type: array
                      items:
                        type: object
                        required: [reason, samples]
                        additionalProperties: false
                        properties: {reason: {type: string, examples: [long scoreboard]}, samples: {type: integer}}
    NcuSummary:
      type: object
      required: [tool, duration_ns, start_ns, end_ns, gpus, findings, launches, kernels, tables, warnings]
      additionalProperties: false
      properties:
        tool: {const: ncu}
        left_out: {$ref: 'excerpts.yaml#/components/schemas/LeftOut'}
        unfinished: {type: [string, 'null'], description: 'If a cell failed, was interrupted or was cut off: a sentence that says so.'}
        duration_ns: {type: [integer, 'null'], description: Of all launches together; null if none was timed.}
        start_ns: {type: 'null'}
        end_ns: {type: 'null'}
        launches: {type: integer}
        kernels:
          description: The hundred longest kernels, each added up over its launches.
          type: array
          items:
            type: object
            required: [name, short_name, count, total_ns, share, bound, launch, message]
            additionalProperties: false
            properties:
              name: {type: string}
              short_name: {type: string}
              count: {type: integer}
              total_ns: {type: [integer, 'null']}
              share: {type: [number, 'null'], description: 'Of the time of all launches, from 0 to 1.'}
              bound: {enum: [memory, compute, both, latency, unknown], description: Of the launches that take most of its time.}
              launch: {type: integer, description: The longest of those.}
              message: {type: string, description: What follows `short_name` in a sentence.}
        tables: {type: array, items: {type: string}}
        warnings: {type: array, items: {type: string}}
        gpus:
          type: array
          items:
            type: object
            required: [device, name, busy_ns, span_ns]
            additionalProperties: false
            properties:
              device: {type: [integer, 'null']}
              name: {type: [string, 'null']}
              busy_ns: {type: integer}
              span_ns: {type: 'null'}
        findings:
          description: ncu's advice, added up over each kernel's launches; the largest estimated saving first.
          type: array
          items:
            type: object
            required: [id, title, message, lead, detail, fix, cost_ns, start_ns, end_ns, launch]
            additionalProperties: false
            properties:
              id: {type: string}
              title: {type: string, description: A few words.}
              message: {type: string}
              lead: {type: string, description: 'The opening words to show in bold, with their punctuation.'}
              detail: {type: string, description: 'What follows `lead`: the message, less a title that it repeats.'}
              fix: {type: string}
              cost_ns: {type: integer}
              start_ns: {type: 'null'}
              end_ns: {type: 'null'}
              launch: {type: integer, description: The launch where it costs most.}
