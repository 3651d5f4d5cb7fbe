paths:
  doctor:
    get:
      operationId: getDoctor
      summary: Check what a capture needs of this machine
      tags: [status]
      x-needs: K
      responses:
        '200':
          description: Every check, in a fixed order. It runs the tools, so it takes a second or two.
          content:
            application/json:
              schema:
                type: object
                required: [checks]
                additionalProperties: false
                properties: {checks: {type: array, items: {$ref: '#/components/schemas/Check'}}}
        default: {$ref: '../openapi.yaml#/components/responses/Error'}
components:
  schemas:
    Check:
      type: object
      required: [id, title, status, detail, fix]
      additionalProperties: false
      properties:
        id:
          enum: [nsys, importer, ncu, driver, counters, perf_event, temp_folder, output_folder, nvtx]
        title: {type: string}
        status:
          enum: [ok, warn, fail]
          description: '`fail`: Nsight Systems cannot give a report. `warn`: a part will be missing.'
        detail: {type: string}
        fix: {type: [string, 'null'], description: Null when the status is `ok`.}
