paths:
  streamers:
    get:
      operationId: listStreamers
      summary: The reports that are open in NVIDIA's GUI, the oldest first
      x-needs: XR
      responses:
        "200":
          description: The streamers
          content:
            application/json:
              schema:
                type: object
                required: [streamers]
                additionalProperties: false
                properties: {streamers: {type: array, items: {$ref: "#/components/schemas/Streamer"}}}
        default: {$ref: "../openapi.yaml#/components/responses/Error"}
    post:
      operationId: openStreamer
      summary: Show a report in a new Nsight Streamer container
      x-needs: XR
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [report_id]
              additionalProperties: false
              properties:
                report_id: {type: string}
                host: {type: [string, "null"], description: The host name in the browser's address bar. The default is the request's.}
                lease_s: {$ref: "#/components/schemas/Lease"}
                wait: {type: [boolean, "null"], default: true}
      responses:
        "200": {$ref: "#/components/responses/Streamer"}
        "202": {$ref: "#/components/responses/Streamer"}
        default: {$ref: "../openapi.yaml#/components/responses/Error"}
  streamer:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getStreamer
      summary: One streamer
      x-needs: XR
      responses:
        "200": {$ref: "#/components/responses/Streamer"}
        default: {$ref: "../openapi.yaml#/components/responses/Error"}
    patch:
      operationId: renewStreamer
      summary: Renew or end the lease
      x-needs: XR
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [lease_s]
              additionalProperties: false
              properties: {lease_s: {$ref: "#/components/schemas/Lease"}}
      responses:
        "200": {$ref: "#/components/responses/Streamer"}
        default: {$ref: "../openapi.yaml#/components/responses/Error"}
    delete:
      operationId: closeStreamer
      summary: Close a streamer and remove its container
      x-needs: XR
      responses:
        "204": {description: The container is removed and its ports are free}
        default: {$ref: "../openapi.yaml#/components/responses/Error"}
components:
  responses:
    Streamer:
      description: The streamer
      content: {application/json: {schema: {$ref: "#/components/schemas/Streamer"}}}
  schemas:
    Lease:
      type: [integer, "null"]
      minimum: 1
      maximum: 86400
      description: Close the streamer unless it is renewed within this many seconds. Null keeps it until it is deleted.
    Streamer:
      allOf: [$ref: "#/components/schemas/StreamerState"]
      required: [password]
      unevaluatedProperties: false
      properties:
        password: {type: [string, "null"], description: The page's.}
    StreamerState:
      description: A streamer without its password, as events give it.
      type: object
      required: [id, report_id, name, created, state, fraction, image, url, http_port, media_port, username, warnings, error]
      properties:
        id: {type: string}
        report_id: {type: string}
        name: {type: string, description: The report's.}
        created: {type: string, format: date-time}
        state: {enum: [preparing, pulling, copying, starting, ready, failed]}
        fraction: {type: [number, "null"], minimum: 0, maximum: 1, description: How far the pull is.}
        image: {type: [string, "null"]}
        url: {type: [string, "null"], description: "The page, once ready. Behind a proxy, a path on Jupyter's origin."}
        http_port: {type: [integer, "null"]}
        media_port: {type: [integer, "null"]}
        username: {type: [string, "null"]}
        warnings: {type: array, items: {type: string}}
        error: {oneOf: [{type: "null"}, {$ref: "../openapi.yaml#/components/schemas/Error"}]}
