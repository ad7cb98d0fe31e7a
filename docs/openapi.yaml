openapi: 3.0.3
info:
  title: Berth
  version: v1
  description: >-
    Berth's own routes. Those that it shares with YuniKorn, under /ws/v1, are in api.md. A field that is not required is
    left out when it is zero, false or empty. Reads need the admin token only on a server with --private-reads.
servers:
  - url: http://127.0.0.1:9080/berth/v1
security:
  - {}
  - adminToken: []

paths:
  /config:
    get:
      operationId: showConfig
      summary: The queues in force, or those of a revision
      description: Without parameters, the administrators' text for all RMs, or else that of the earliest registered.
      parameters:
        - $ref: "#/components/parameters/rm"
        - name: revision
          in: query
          description: A revision, in force or not. It cannot be given with rm.
          schema: {type: integer, format: int64, minimum: 0}
      responses:
        "200":
          description: The text, and whose it is
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Standing"
                  - type: object
                    required: [text, inForce]
                    properties:
                      text: {type: string, description: The queues.yaml}
                      inForce:
                        type: array
                        items: {$ref: "#/components/schemas/Standing"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: applyConfig
      summary: Put a queues.yaml in force, and store it as the next revision
      security:
        - adminToken: []
      parameters:
        - $ref: "#/components/parameters/rm"
        - $ref: "#/components/parameters/dryRun"
        - name: file
          in: query
          description: What to call the file in messages and in the history.
          schema: {type: string, default: queues.yaml}
      requestBody:
        description: At most 16 MiB, of any Content-Type. Zero bytes mean the built-in queues.
        content:
          application/yaml:
            schema: {type: string}
      responses:
        "200": {$ref: "#/components/responses/Outcome"}
        "400":
          description: The file or a parameter is wrong, and nothing has changed
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Error"
                  - type: object
                    properties:
                      errors: {$ref: "#/components/schemas/Messages"}
                      warnings: {$ref: "#/components/schemas/Messages"}
        default: {$ref: "#/components/responses/Error"}

  /config/history:
    get:
      operationId: listRevisions
      summary: The revisions, oldest first
      parameters:
        - $ref: "#/components/parameters/rm"
      responses:
        "200":
          description: With rm, only those that cover that RM
          content:
            application/json:
              schema:
                type: array
                items:
                  allOf:
                    - $ref: "#/components/schemas/Revision"
                    - type: object
                      properties:
                        inForce: {type: boolean}
        default: {$ref: "#/components/responses/Error"}

  /config/rollback:
    post:
      operationId: rollBackConfig
      summary: Go back to earlier queues
      security:
        - adminToken: []
      parameters:
        - $ref: "#/components/parameters/rm"
        - $ref: "#/components/parameters/dryRun"
        - name: revision
          in: query
          description: Restores what was in force just after it; 0 is the shims' own texts. By default, one step back.
          schema: {type: integer, format: int64, minimum: 0}
      responses:
        "200": {$ref: "#/components/responses/Outcome"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409":
          description: There is nothing to take back, or the text that would return does not load
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}
        default: {$ref: "#/components/responses/Error"}

  /explain/{application}:
    get:
      operationId: explainApplication
      summary: Why the asks of a live application wait
      parameters:
        - {name: application, in: path, required: true, schema: {type: string}}
        - name: partition
          in: query
          description: A bare name or [rmID]name. By default, the first that has the application.
          schema: {type: string}
        - name: key
          in: query
          description: Explains only the ask with this allocation key.
          schema: {type: string}
      responses:
        "200":
          description: One obstacle for each group of like asks, in the order in which they would be placed
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Explanation"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}

  /rms/{id}:
    delete:
      operationId: forgetResourceManager
      summary: Forget a resource manager, with its nodes, applications and allocations
      security:
        - adminToken: []
      parameters:
        - {name: id, in: path, required: true, description: The rmID, schema: {type: string}}
      responses:
        "200":
          description: It is forgotten, and may register again
          content:
            application/json:
              schema:
                type: object
                required: [forgotten]
                properties:
                  forgotten: {type: string, description: The rmID}
        "404": {$ref: "#/components/responses/NotFound"}
        "409":
          description: It has an open stream
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    adminToken:
      type: http
      scheme: bearer
      description: The word in admin.token, in the server's data directory.

  parameters:
    rm:
      name: rm
      in: query
      description: One resource manager, registered or not, instead of all.
      schema: {type: string}
    dryRun:
      name: dryRun
      in: query
      description: Only says what would change.
      schema: {type: boolean, default: false}

  responses:
    Error:
      description: 400 for a bad parameter, 401 or 403 for a missing or wrong token, 413 or 503 at a limit
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    NotFound:
      description: Something that the request names does not exist
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Outcome:
      description: What the change did, or would do
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Outcome"}

  schemas:
    Error:
      type: object
      required: [status_code, message, description]
      properties:
        status_code: {type: integer}
        message: {type: string}
        description: {type: string}

    Messages:
      type: array
      description: 'Each is "file:line:column: cause".'
      items: {type: string}

    Time: {type: integer, format: int64, description: Unix nanoseconds}

    Revision:
      type: object
      required: [number, time, source]
      properties:
        number: {type: integer, format: int64, minimum: 1}
        time: {$ref: "#/components/schemas/Time"}
        source: {type: string, enum: [apply, --queues, SIGHUP, rollback]}
        rm: {type: string, description: Absent if it is for all RMs}
        file: {type: string}
        checksum: {type: string}
        restores: {type: integer, format: int64, description: Of a rollback only}

    Standing:
      type: object
      required: [owner, checksum]
      properties:
        rm: {type: string, description: Absent for the text of all RMs that have none of their own}
        registered: {type: boolean}
        owner: {type: string, enum: [administrator, shim]}
        revision: {$ref: "#/components/schemas/Revision"}
        checksum: {type: string, description: SHA-256 in upper-case hex}

    Outcome:
      type: object
      required: [registered, changes, excesses, warnings]
      properties:
        revision: {type: integer, format: int64, description: The revision that was stored}
        dryRun: {type: boolean}
        unchanged: {type: boolean, description: The same text was in force already}
        rm: {type: string}
        restores: {type: integer, format: int64, description: Of a rollback only}
        registered:
          type: array
          description: The registered RMs that it covers. If there is none, the changes are those for an idle RM.
          items: {type: string}
        changes:
          type: array
          items: {$ref: "#/components/schemas/Change"}
        excesses:
          type: array
          items: {$ref: "#/components/schemas/Excess"}
        warnings: {$ref: "#/components/schemas/Messages"}

    Change:
      type: object
      required: [partition, kind]
      properties:
        rm: {type: string}
        partition: {type: string}
        queue: {type: string, description: Absent for the partition itself}
        kind: {type: string, enum: [added, removed, draining, restored, changed]}
        details:
          type: array
          items: {type: string, example: "max: vcore=8 -> vcore=4"}

    Excess:
      type: object
      description: Usage that is above its new limit. The limit is the queue's own unless a user or group is named.
      required: [partition, queue, used, limit, over]
      properties:
        rm: {type: string}
        partition: {type: string}
        queue: {type: string}
        user: {type: string}
        group: {type: string}
        resource: {type: string, description: Absent for a limit on running applications}
        used: {type: integer, format: int64}
        limit: {type: integer, format: int64}
        over: {type: integer, format: int64}

    Explanation:
      type: object
      required: [applicationID, partition, applicationState, waits]
      properties:
        applicationID: {type: string}
        partition: {type: string}
        queueName: {type: string, description: Absent until it has a queue}
        applicationState: {type: string, enum: [New, Accepted, Running, Completing, Failing, Resuming]}
        waits:
          type: array
          items: {$ref: "#/components/schemas/Wait"}
        moreWaits: {type: integer, format: int64, description: How many groups were left out}

    Wait:
      type: object
      required: [code, message, remedy]
      properties:
        code: {type: string, description: Stable. They are listed in waiting.md, example: queue_maximum}
        message: {type: string, description: What blocks the asks now}
        remedy: {type: string, description: What would remove that obstacle}
        count: {type: integer, format: int64, description: The placements wanted}
        resource:
          type: object
          description: The size of the first ask, with vcore in thousandths and memory in bytes.
          additionalProperties: {type: integer, format: int64}
        allocationKeys:
          type: array
          maxItems: 10
          items: {type: string}
        since: {$ref: "#/components/schemas/Time"}
