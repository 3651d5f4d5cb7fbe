# Call stacks, for Nsight Systems reports. docs/stacks.md says how samples become times.
paths:
  stacks:
    get:
      operationId: getStacks
      summary: A window's stacks as a tree of functions, at most one node a pixel on each level
      tags: [analysis]
      x-needs: R
      parameters:
        - $ref: 'analysis.yaml#/components/parameters/Report'
        - $ref: 'analysis.yaml#/components/parameters/Start'
        - $ref: 'analysis.yaml#/components/parameters/End'
        - {name: width, in: query, description: In pixels. Narrower nodes are left out., schema: {type: integer, minimum: 1, default: 1000}}
        - {name: bottom_up, in: query, description: "Starts from the innermost functions, with callers as children.", schema: {type: boolean, default: false}}
        - {name: native, in: query, description: Adds native frames. A report with no Python samples has them regardless., schema: {type: boolean, default: false}}
        - {name: focus, in: query, description: 'The `frame` of each node from the top down to the one that is to fill the width.', schema: {type: string, examples: ['4,17']}}
        - {name: q, in: query, description: 'Text to find in functions and files, in any case.', schema: {type: string}}
      responses:
        '200':
          description: The tree.
          content: {application/json: {schema: {$ref: '#/components/schemas/CallTree'}}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
  source:
    get:
      operationId: getFrameSource
      summary: The cell or file that a frame is in, with the time of its lines in a window
      tags: [analysis]
      x-needs: R
      parameters:
        - $ref: 'analysis.yaml#/components/parameters/Report'
        - {name: frame, in: path, required: true, schema: {type: integer, minimum: 0}}
        - $ref: 'analysis.yaml#/components/parameters/Start'
        - $ref: 'analysis.yaml#/components/parameters/End'
      responses:
        '200':
          description: The source.
          content: {application/json: {schema: {$ref: '#/components/schemas/FrameSource'}}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
components:
  schemas:
    FunctionName:
      type: object
      required: [function, short_name, file, kind]
      properties:
        function: {type: string}
        short_name: {type: string, description: 'A native function without its types; for `<module>`, the cell or file.'}
        file: {type: string, description: 'As in python_lines; of native code, its library.'}
        kind: {enum: [user, library, native], description: The first two are Python.}
    FunctionRow:
      description: A row of functions. Times add up threads. A Python function's include those of the native code that it calls.
      allOf: [{$ref: '#/components/schemas/FunctionName'}]
      required: [self_ns, total_ns, frame]
      unevaluatedProperties: false
      properties:
        self_ns: {type: integer, description: As the innermost function of its language.}
        total_ns: {type: integer, description: Anywhere in a stack.}
        frame: {type: integer, description: Its line with the most time.}
    TreeNode:
      allOf: [{$ref: '#/components/schemas/FunctionName'}]
      required: [parent, frame, line, total_ns, self_ns, matches]
      unevaluatedProperties: false
      properties:
        parent: {type: [integer, 'null'], description: A position in `nodes`.}
        frame: {type: integer, description: The function's line with the most of this node's time.}
        line: {type: [integer, 'null']}
        total_ns: {type: integer}
        self_ns: {type: integer, description: Of the stacks that end at this node.}
        matches: {type: boolean}
    CallTree:
      type: object
      required: [nodes, total_ns, matched_ns, threads, has_python, has_native]
      additionalProperties: false
      properties:
        nodes: {type: array, description: 'Level by level. Siblings are together, the largest first.', items: {$ref: '#/components/schemas/TreeNode'}}
        total_ns: {type: integer, description: 'Of all stacks in the window, whatever the focus.'}
        matched_ns: {type: [integer, 'null'], description: 'Of those with a match for `q`, in `nodes` or not.'}
        threads: {type: integer, description: How many threads `total_ns` adds up.}
        has_python: {type: boolean, description: Whether the report has Python samples.}
        has_native: {type: boolean, description: Whether it has CPU samples.}
    FrameSource:
      allOf: [{$ref: '#/components/schemas/FunctionName'}]
      required: [line, source, lines, total_ns]
      unevaluatedProperties: false
      properties:
        line: {type: [integer, 'null']}
        source: {type: [string, 'null'], description: "The whole text of a cell, or of one of the user's files that the manifest holds."}
        total_ns: {type: integer, description: Of all Python stacks in the window; 0 for a native frame.}
        lines:
          description: The file's sampled lines, in order.
          type: array
          items:
            type: object
            required: [line, self_ns, total_ns]
            additionalProperties: false
            properties: {line: {type: integer}, self_ns: {type: integer}, total_ns: {type: integer}}
