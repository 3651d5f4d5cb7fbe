# The replies about a Nsight Systems report. Times count from the report's start.
components:
  schemas:
    NsysSummary:
      type: object
      required: [tool, duration_ns, collected_ns, unread_tables, start_ns, end_ns, focus, event_count, gpu_busy_ns, cell_time_ns, one_time_ns, steps, gpus, cells, sources, findings, tables, dropped, diagnostics, warnings]
      additionalProperties: false
      properties:
        tool: {const: nsys}
        left_out: {$ref: 'excerpts.yaml#/components/schemas/LeftOut'}
        unfinished: {type: [string, 'null'], description: 'If a cell failed, was interrupted or was cut off: a sentence that says so.'}
        repeats:
          description: Of a whole capture with `--repeat`; else null. The first run is the warm-up, and the last three fields leave it aside.
          type: [object, 'null']
          required: [runs, warm_up_ns, median_ns, min_ns, max_ns]
          additionalProperties: false
          properties: {runs: {type: integer}, warm_up_ns: {type: integer}, median_ns: {type: integer}, min_ns: {type: integer}, max_ns: {type: integer}}
        duration_ns: {type: integer, description: The span of the cells and the events.}
        collected_ns: {type: integer, description: 'How long the tool collected, which is far longer in an export of a part.'}
        unread_tables: {type: array, description: The export's tables of events that have rows and are not read., items: {type: string}}
        start_ns: {type: integer, description: The first event's start; 0 with no events.}
        end_ns: {type: integer, description: The last event's end; 0 with no events.}
        focus:
          description: The view to open with. The span of the cells and the GPU work, or with no cells that of the events.
          type: object
          required: [start_ns, end_ns]
          additionalProperties: false
          properties: {start_ns: {type: integer}, end_ns: {type: integer}}
        event_count: {type: integer}
        gpu_busy_ns: {type: integer, description: The time in which at least one GPU was busy.}
        cell_time_ns: {type: integer, description: Of all cells together; 0 with none.}
        one_time_ns: {type: integer, description: 'What loading, compiling, first allocations and warm-up steps cost, even if that is too little for a finding.'}
        steps: {anyOf: [$ref: '#/components/schemas/NsysSteps', {type: 'null'}]}
        warnings: {type: array, description: 'Such as that its manifest could not be used.', items: {type: string}}
        gpus:
          type: array
          items:
            type: object
            required: [device, name, busy_ns, span_ns, start_ns, end_ns, whole_ns, busy_share]
            additionalProperties: false
            properties:
              device: {type: integer, description: "CUDA's number for it; the report's own number for it where processes number the GPUs differently."}
              name: {type: [string, 'null']}
              busy_ns: {type: integer, description: 'The union of its kernels, copies, fills and graphs.'}
              span_ns: {type: integer, description: From its first activity to its last.}
              whole_ns: {type: integer, description: 'What `busy_ns` is measured against: the cell time, or `busy_ns` if that is more. With no cells, `span_ns`.'}
              busy_share: {type: number, description: '`busy_ns` over `whole_ns`, from 0 to 1.'}
              start_ns: {type: integer}
              end_ns: {type: integer}
        cells: {type: array, description: In the order in which they ran., items: {$ref: '#/components/schemas/NsysCellRow'}}
        sources:
          description: The cells that python_lines names, earlier ones included.
          type: array
          items:
            type: object
            required: [file, execution_count, source]
            additionalProperties: false
            properties:
              file: {type: string, description: As in python_lines.}
              execution_count: {type: [integer, 'null']}
              source: {type: string}
        findings: {type: array, description: The costliest first., items: {$ref: '#/components/schemas/NsysFinding'}}
        tables: {type: array, description: The tables that have rows., items: {type: string}}
        dropped:
          description: What the import dropped or clamped; empty if nothing.
          type: array
          items:
            type: object
            required: [reason, count, message]
            additionalProperties: false
            properties: {reason: {type: string}, count: {type: integer}, message: {type: string}}
        diagnostics:
          description: The warnings and errors that nsys recorded, less those that sound reports have too.
          type: array
          items:
            type: object
            required: [severity, message]
            additionalProperties: false
            properties: {severity: {enum: [warning, error]}, message: {type: string}}
    NsysSteps:
      description: The steps that lie wholly in the window.
      type: object
      required: [count, warm_up, slow, range, typical, message]
      additionalProperties: false
      properties:
        count: {type: integer}
        warm_up: {type: integer, description: How many of them are a warm-up.}
        slow: {type: integer, description: How many of them are slow.}
        range: {type: [string, 'null'], description: The folded name of the range that marks a step; null if the launches do.}
        message: {type: string, description: Plain text.}
        typical:
          description: "The mean of the middle half of the whole report's steps after the warm-up, divided as in NsysStepRow."
          type: object
          required: [total_ns, gpu_ns, communication_ns, idle_ns]
          additionalProperties: false
          properties: {total_ns: {type: integer}, gpu_ns: {type: integer}, communication_ns: {type: integer}, idle_ns: {type: integer}}
    NsysFinding:
      type: object
      required: [id, title, message, lead, detail, fix, cost_ns, start_ns, end_ns, lane, rank, minor, code, file, line, function]
      additionalProperties: false
      properties:
        id: {type: string, description: The kind of finding; at most one of each.}
        title: {type: string, description: A few words.}
        message: {type: string, description: Plain text.}
        lead: {type: string, description: 'The opening words to show in bold, with their punctuation.'}
        detail: {type: string, description: 'What follows `lead`: the message, less a title that it repeats.'}
        fix: {type: string, description: Plain text. Empty where the data suggests none.}
        code: {type: [string, 'null'], description: 'A line to copy, which `fix` holds too.'}
        cost_ns: {type: integer}
        lane: {type: [integer, 'null'], description: The lane that shows the cause.}
        rank: {type: [integer, 'null'], description: The rank of a job that it is about.}
        minor: {type: boolean, description: 'It costs less than a fifth of the costliest finding, or 2% of the time.'}
        file: {type: [string, 'null'], description: "With `line` and `function`, the user's line that it is about, as in python_lines."}
        line: {type: [integer, 'null']}
        function: {type: [string, 'null']}
        start_ns: {type: integer, description: "With `end_ns`, the place on the timeline that shows it best."}
        end_ns: {type: integer}

    NsysRow:
      anyOf:
        - $ref: '#/components/schemas/NsysTimeRow'
        - $ref: '#/components/schemas/NsysSizeRow'
        - $ref: '#/components/schemas/NsysRangeRow'
        - $ref: '#/components/schemas/NsysOperatorRow'
        - $ref: '#/components/schemas/NsysKernelCallerRow'
        - $ref: '#/components/schemas/NsysStepRow'
        - $ref: '#/components/schemas/NsysLineRow'
        - $ref: 'stacks.yaml#/components/schemas/FunctionRow'
        - $ref: '#/components/schemas/NsysThreadRow'
        - $ref: '#/components/schemas/NsysCellRow'
        - $ref: '#/components/schemas/NsysCounterRow'
        - $ref: 'sets.yaml#/components/schemas/JobRow'
    NsysTimeRow:
      description: A row of nvtx_sum, nvtx_gpu_proj_sum, osrt_sum, cuda_api_sum, cuda_gpu_kern_sum, cuda_gpu_mem_time_sum, cuda_gpu_graph_sum, mpi_sum, openmp_sum, openacc_sum, library_sum, page_fault_sum, cuda_overhead_sum or profiler_overhead_sum.
      type: object
      required: [name, count, total_ns, mean_ns, median_ns, min_ns, max_ns]
      additionalProperties: false
      properties:
        name: {type: string, description: 'An NVTX range outside the default domain is "domain:text".'}
        count: {type: integer}
        total_ns: {type: integer}
        mean_ns: {type: integer}
        median_ns: {type: integer}
        min_ns: {type: integer}
        max_ns: {type: integer}
        stddev_ns: {type: integer}
        short_name: {type: string, description: Kernels only. The name without types and parameters.}
        style: {enum: [PushPop, StartEnd], description: NVTX only. One name can have a row in each style.}
        gpu_ns: {type: integer, description: NVTX only. The summed durations of the GPU work that was launched in the ranges or on their behalf.}
    NsysCounterRow:
      description: A row of counters. Memory counts from zero at the start of the capture.
      type: object
      required: [name, device, unit, mean, min, max, covered_ns, lane]
      additionalProperties: false
      properties:
        name: {type: string}
        device: {type: [integer, 'null'], description: Null for memory of the host.}
        unit: {enum: ['%', Hz, bytes, null]}
        mean: {type: number, description: Weighted by time.}
        min: {type: integer}
        max: {type: integer}
        covered_ns: {type: integer, description: How much of the window has a value.}
        lane: {type: integer}
    NsysSizeRow:
      description: A row of cuda_gpu_mem_size_sum. A window does not clip sizes.
      type: object
      required: [name, count, total_bytes, mean_bytes, median_bytes, min_bytes, max_bytes]
      additionalProperties: false
      properties:
        name: {type: string}
        count: {type: integer}
        total_bytes: {type: integer}
        mean_bytes: {type: integer}
        median_bytes: {type: integer}
        min_bytes: {type: integer}
        max_bytes: {type: integer}
        stddev_bytes: {type: integer}
    NsysRangeRow:
      description: A row of ranges.
      type: object
      required: [name, count, total_ns, gpu_ns]
      additionalProperties: false
      properties:
        name: {type: string, description: "Without PyTorch's ids, and with N for numbers that differ."}
        count: {type: integer}
        total_ns: {type: integer}
        gpu_ns: {type: integer, description: 'The summed durations of the GPU work that was launched in the ranges, or on their behalf.'}
    NsysOperatorRow:
      description: A row of operators, which has the most GPU time first.
      type: object
      required: [name, count, cpu_ns, gpu_ns, launches, self_gpu_ns]
      additionalProperties: false
      properties:
        name: {type: string}
        count: {type: integer}
        cpu_ns: {type: integer, description: The summed durations of its ranges.}
        gpu_ns: {type: integer, description: Of the work that it and the operators inside it launched.}
        launches: {type: integer, description: 'How many kernels, copies, fills and graphs that is.'}
        self_gpu_ns: {type: integer, description: Without the operators inside it.}
    NsysKernelCallerRow:
      description: A row of kernel_callers. Kernels that were launched outside all ranges have none.
      type: object
      required: [name, short_name, operator, range, count, gpu_ns]
      additionalProperties: false
      properties:
        name: {type: string, description: The kernel's.}
        short_name: {type: string}
        operator: {type: [string, 'null'], description: The innermost operator around the launches.}
        range: {type: [string, 'null'], description: The innermost range that is no operator.}
        count: {type: integer}
        gpu_ns: {type: integer}
    NsysStepRow:
      description: A row of steps, which is in time order. `gpu_ns`, `communication_ns` and `idle_ns` add up to `total_ns`.
      type: object
      required: [index, name, start_ns, end_ns, total_ns, gpu_ns, communication_ns, idle_ns, warm_up, slow]
      additionalProperties: false
      properties:
        index: {type: integer, description: From 0.}
        name: {type: [string, 'null'], description: That of the range that marks it.}
        start_ns: {type: integer}
        end_ns: {type: integer}
        total_ns: {type: integer}
        gpu_ns: {type: integer, description: 'The time in which the GPU worked, less exposed communication.'}
        communication_ns: {type: integer, description: 'Communication that no computation overlaps, and idle time in MPI.'}
        idle_ns: {type: integer}
        warm_up: {type: boolean}
        slow: {type: boolean}
    NsysLineRow:
      description: A row of python_lines. A sample counts for the innermost line of the user's own code.
      type: object
      required: [file, line, function, source, samples, share, total_ns, waiting_ns, gpu_ns, gpu_estimated]
      additionalProperties: false
      properties:
        file: {type: string, description: '"Cell [3]", "Cell", "Earlier cell", or a path.'}
        line: {type: integer}
        function: {type: string}
        source: {type: [string, 'null'], description: "Known for cells, and for the files that the report's manifest holds."}
        samples: {type: integer}
        gpu_ns: {type: integer, description: The summed durations of the GPU work that it launched.}
        gpu_estimated: {type: boolean, description: 'Whether some of `gpu_ns` rests on samples, rather than on backtraces of the launches.'}
        share: {type: number, description: 'Of the time in which any thread was in any row, from 0 to 1.'}
        total_ns: {type: integer, description: 'The time in which any thread was in the line. A sample lasts until the next.'}
        waiting_ns: {type: integer, description: The part of it in which all those threads waited.}
    NsysThreadRow:
      description: A row of threads.
      type: object
      required: [name, process, pid, tid, cpu_ns, cpu_share, samples, os_runtime_ns, cuda_api_ns]
      additionalProperties: false
      properties:
        name: {type: string}
        process: {type: string}
        pid: {type: integer}
        tid: {type: integer}
        cpu_ns: {type: [integer, 'null'], description: Time on a core; null if context switches were not recorded.}
        cpu_share: {type: [number, 'null'], description: '`cpu_ns` over the length of the window.'}
        samples: {type: integer, description: CPU samples.}
        os_runtime_ns: {type: integer, description: 'Time in OS runtime calls, which mostly wait.'}
        cuda_api_ns: {type: integer}
    NsysCellRow:
      description: A row of cells.
      type: object
      required: [name, execution_count, cell_id, start_ns, end_ns, total_ns, gpu_ns]
      additionalProperties: false
      properties:
        name: {type: string, description: 'Such as "[3] model.fit(x)": its count and first line of code.'}
        execution_count: {type: [integer, 'null']}
        cell_id: {type: [string, 'null']}
        start_ns: {type: integer}
        end_ns: {type: integer}
        total_ns: {type: integer}
        gpu_ns: {type: integer, description: 'The time in which a GPU ran work that the cell launched, even after its end.'}

    NsysLanes:
      description: The timeline's layout. Groups and lanes are in display order, and an id is a position in its array.
      type: object
      required: [groups, lanes]
      additionalProperties: false
      properties:
        groups:
          description: 'Two levels: the cells; each GPU, then its streams; page faults; each device, then its counters; each process, then its threads.'
          type: array
          items:
            type: object
            required: [id, parent, kind, label, idle]
            additionalProperties: false
            properties:
              id: {type: integer}
              parent: {type: [integer, 'null']}
              kind: {enum: [cells, gpu, stream, process, thread, page_faults, counters, counter, rank]}
              label: {type: string}
              idle: {type: boolean, description: It only waited or matters little. Best shown collapsed or hidden.}
        lanes:
          description: A lane is one row of events that do not overlap. Events that nest go to the next depth.
          type: array
          items:
            type: object
            required: [id, group, kind, label, depth, count]
            additionalProperties: false
            properties:
              id: {type: integer}
              group: {type: integer}
              kind: {$ref: '#/components/schemas/NsysLaneKind'}
              label: {type: string}
              depth: {type: integer}
              count: {type: integer}
    NsysLaneKind:
      description: '`gpu_busy`, `cpu_busy`, `counter` and the folded row of a `rank` are graphs; the others hold events. `gpu` is a stream''s work, and `python` sampled lines.'
      enum: [cell, rank, gpu_busy, gpu, cpu_busy, counter, python, nvtx, cuda_api, os_runtime, mpi, openmp, openacc, library, page_fault, cuda_overhead, profiler_overhead]
    NsysEventKind:
      enum: [cell, kernel, copy, fill, graph, python, nvtx, mark, cuda_api, os_runtime, mpi, openmp, openacc, library, page_fault, cuda_overhead, profiler_overhead]
    NsysTimeline:
      type: object
      required: [start_ns, end_ns, width, lanes, names, kinds]
      additionalProperties: false
      properties:
        start_ns: {type: integer}
        end_ns: {type: integer}
        width: {type: integer}
        names: {type: array, description: The names that this reply uses; short ones for kernels., items: {type: string}}
        kinds: {type: array, description: The kind of each name., items: {$ref: '#/components/schemas/NsysEventKind'}}
        lanes:
          type: array
          items: {anyOf: [$ref: '#/components/schemas/NsysItemLane', $ref: '#/components/schemas/NsysGraphLane']}
    NsysGraphLane:
      type: object
      required: [id, kind, label, levels]
      additionalProperties: false
      properties:
        id: {type: integer}
        kind: {enum: [gpu_busy, cpu_busy, counter, rank]}
        label: {type: string}
        levels:
          description: For each pixel, the busy percentage; at least 1 if anything ran. Of a counter, its mean as a percentage of its scale.
          type: array
          items: {type: integer, minimum: 0, maximum: 100}
        waits: {type: array, description: 'Of a rank, likewise: waiting for the last rank. Its `levels` leave collectives out.', items: {type: integer, minimum: 0, maximum: 100}}
        transfers: {type: array, description: 'Of a rank: the rest of its time in collectives.', items: {type: integer, minimum: 0, maximum: 100}}
    NsysItemLane:
      description: >-
        Five arrays of one length give the lane's items in time order, at most two a pixel and one that starts before the window.
        An item is one event, unclipped, or several that start in one pixel.
      type: object
      required: [id, kind, label, start_ns, duration_ns, name, count, busy]
      additionalProperties: false
      properties:
        id: {type: integer}
        kind: {enum: [cell, gpu, python, nvtx, cuda_api, os_runtime, mpi, openmp, openacc, library, page_fault, cuda_overhead, profiler_overhead]}
        label: {type: string}
        start_ns: {type: array, items: {type: integer}}
        duration_ns: {type: array, items: {type: integer, minimum: 0}, description: From the first event's start to the last one's end.}
        name: {type: array, items: {type: integer, minimum: 0}, description: 'A position in `names`: that of the longest event.'}
        count: {type: array, items: {type: integer, minimum: 1}, description: How many events the item stands for.}
        busy: {type: array, items: {type: integer, minimum: 1, maximum: 100}, description: The percentage of the item that its events fill.}
    NsysEventRef:
      type: object
      required: [id, lane, kind, name, short_name, start_ns, end_ns]
      properties:
        id: {type: integer}
        lane: {type: integer}
        kind: {$ref: '#/components/schemas/NsysEventKind'}
        name: {type: string, description: In full.}
        short_name: {type: string}
        start_ns: {type: integer}
        end_ns: {type: integer}
    NsysEvent:
      allOf: [{$ref: '#/components/schemas/NsysEventRef'}]
      required: [details, links]
      unevaluatedProperties: false
      properties:
        details:
          description: What else is known, ready to show, such as the grid, the size or a cell's source.
          type: array
          items: {type: object, required: [label, value], additionalProperties: false, properties: {label: {type: string}, value: {type: string}}}
        links:
          description: For GPU work, the call that launched it; for a call, its first 100 pieces of GPU work.
          type: array
          items: {$ref: '#/components/schemas/NsysEventRef', unevaluatedProperties: false}
    NsysSearch:
      type: object
      required: [count, position, event]
      additionalProperties: false
      properties:
        count: {type: integer, description: How many events match.}
        position: {type: [integer, 'null'], description: 'Of `event` among them, from 1.'}
        event: {anyOf: [{$ref: '#/components/schemas/NsysEventRef', unevaluatedProperties: false}, {type: 'null'}]}
