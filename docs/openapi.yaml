openapi: 3.0.3
info:
  title: Berth
  version: v1
  description: >-
    Berth's own routes. Those that it shares with YuniKorn, under /ws/v1, are in api.md. A field that is not required is
    left out when it is zero, false or empty. Reads need a token only on a server with --private-reads.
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
          description: A revision, in force or not. It cannot be given with rm. 0 gets 404, as the shims' own are not stored.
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
      summary: Why the asks of a live application wait, or a job in admission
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

  /history:
    get:
      operationId: listRuns
      summary: The applications that were live at some time of a period
      parameters:
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/queue"}
        - {$ref: "#/components/parameters/user"}
        - {$ref: "#/components/parameters/application"}
        - {name: q, in: query, description: "Words that its id, queue or user must contain", schema: {type: string}}
        - {$ref: "#/components/parameters/before"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: Newest first. 409 if history.enabled is false
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Run"}}
        default: {$ref: "#/components/responses/Error"}

  /history/report:
    get:
      operationId: reportUsage
      summary: What was used within a period
      parameters:
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/queue"}
        - {$ref: "#/components/parameters/user"}
        - {$ref: "#/components/parameters/application"}
        - {name: by, in: query, description: "What to sum by", schema: {type: string, enum: [queue, user], default: queue}}
        - {name: splitAt, in: query, description: "Up to 400 rising times, with commas between, that cut the period into parts", schema: {type: string}}
      responses:
        "200":
          description: In order of name
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/UsageSum"}}
        default: {$ref: "#/components/responses/Error"}

  /history/tasks:
    get:
      operationId: listTasks
      summary: The tasks that were submitted within a period and have run, in batches
      parameters:
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/queue"}
        - {$ref: "#/components/parameters/user"}
        - {$ref: "#/components/parameters/application"}
      responses:
        "200":
          description: In no order
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Tasks"}}
        default: {$ref: "#/components/responses/Error"}

  /nodes/{name}/{verb}:
    post:
      operationId: controlNode
      summary: Cordon a node, or lift that
      security:
        - adminToken: []
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
        - {name: verb, in: path, required: true, schema: {type: string, enum: [cordon, uncordon]}}
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/reason"}
      responses:
        "200":
          description: It is stored and in force
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Changed"}
        default: {$ref: "#/components/responses/Error"}

  /queues/{name}/{verb}:
    post:
      operationId: controlQueue
      summary: Pause a queue, or lift that
      security:
        - adminToken: []
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
        - {name: verb, in: path, required: true, schema: {type: string, enum: [pause, resume]}}
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/reason"}
      responses:
        "200":
          description: It is stored and in force
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Changed"}
        default: {$ref: "#/components/responses/Error"}

  /applications/{name}/{verb}:
    post:
      operationId: controlApplication
      summary: Overrule the shim for a live application
      security:
        - adminToken: []
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
        - {name: verb, in: path, required: true, schema: {type: string, enum: [hold, release, priority, move, cancel]}}
        - {name: value, in: query, description: "For priority: a number, or own", schema: {type: string}}
        - {name: queue, in: query, description: "For move: the path of a leaf", schema: {type: string}}
        - {$ref: "#/components/parameters/partition"}
        - {$ref: "#/components/parameters/reason"}
      responses:
        "200":
          description: It is stored and in force
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Changed"}
        default: {$ref: "#/components/responses/Error"}

  /controls:
    get:
      operationId: listControls
      summary: The controls in force
      responses:
        "200":
          description: By partition
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Control"}}
        default: {$ref: "#/components/responses/Error"}

  /audit:
    get:
      operationId: listChanges
      summary: The audit trail
      parameters:
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {name: caller, in: query, description: "Only its changes", schema: {type: string}}
        - {name: workloads, in: query, description: "With false, only the changes of administrators", schema: {type: boolean, default: true}}
        - {$ref: "#/components/parameters/before"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: Newest first
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
        default: {$ref: "#/components/responses/Error"}

  /tokens:
    get:
      operationId: listAdminTokens
      summary: The named tokens
      security:
        - adminToken: []
      responses:
        "200":
          description: In order of name
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/AdminToken"}}
        default: {$ref: "#/components/responses/Error"}

  /tokens/{name}:
    post:
      operationId: addAdminToken
      summary: Make a named token. Only admin.token may
      security:
        - adminToken: []
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
        - {$ref: "#/components/parameters/reason"}
      responses:
        "200":
          description: With the token, this once
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Changed"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: removeAdminToken
      summary: Remove a named token. Only admin.token may
      security:
        - adminToken: []
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
        - {$ref: "#/components/parameters/reason"}
      responses:
        "200":
          description: It is refused from now on
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Changed"}
        default: {$ref: "#/components/responses/Error"}

  /events:
    get:
      operationId: searchEvents
      summary: Search the ring of events
      parameters:
        - {name: q, in: query, description: "Words that its names or message must contain", schema: {type: string}}
        - {name: type, in: query, description: "As in monitoring.md", schema: {type: integer}}
        - {name: partition, in: query, description: "As [rmID]name", schema: {type: string}}
        - {name: application, in: query, description: "Only those of it and its asks", schema: {type: string}}
        - {name: start, in: query, description: "The lowest id", schema: {type: integer, format: int64}}
        - {name: count, in: query, description: "The most to give", schema: {type: integer, default: 1000}}
      responses:
        "200":
          description: Newest first
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Events"}
        default: {$ref: "#/components/responses/Error"}

  /pools:
    get:
      operationId: listPools
      summary: The token pools
      security: [{}, {clientToken: []}, {adminToken: []}]
      responses:
        "200":
          description: By name, without their tokens
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Pool"}}}}
        default: {$ref: "#/components/responses/Error"}

  /pools/{name}:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    get:
      operationId: showPool
      summary: One token pool
      security: [{}, {clientToken: []}, {adminToken: []}]
      responses:
        "200":
          description: With its tokens
          content: {application/json: {schema: {$ref: "#/components/schemas/Pool"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}

  /pools/{name}/allocate:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    post:
      operationId: allocateToken
      summary: Take a token, if the limits allow
      security: [{clientToken: []}, {adminToken: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TokenRequest"}}}
      responses:
        "200":
          description: Granted or exhausted
          content: {application/json: {schema: {$ref: "#/components/schemas/TokenVerdict"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}

  /pools/{name}/release:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    post:
      operationId: releaseToken
      summary: Give a token back
      security: [{clientToken: []}, {adminToken: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TokenRequest"}}}
      responses:
        "200":
          description: Whether or not it was held
          content: {application/json: {schema: {$ref: "#/components/schemas/TokenRelease"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}

  /quotas:
    get:
      operationId: listQuotas
      summary: The quotas of all namespaces
      security: [{}, {clientToken: []}, {adminToken: []}]
      responses:
        "200":
          description: By namespace and name
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Quota"}}}}
        default: {$ref: "#/components/responses/Error"}

  /quotas/{namespace}/{name}:
    parameters:
      - {name: namespace, in: path, required: true, schema: {type: string}}
      - {name: name, in: path, required: true, schema: {type: string}}
    get:
      operationId: showQuota
      summary: One quota
      security: [{}, {clientToken: []}, {adminToken: []}]
      responses:
        "200":
          description: The quota
          content: {application/json: {schema: {$ref: "#/components/schemas/Quota"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putQuota
      summary: Make or replace a quota
      security: [{clientToken: []}, {adminToken: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/QuotaAmounts"}}}
      responses:
        "200":
          description: As stored
          content: {application/json: {schema: {$ref: "#/components/schemas/Quota"}}}
        "409":
          description: There are too many quotas
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteQuota
      summary: Remove a quota
      security: [{clientToken: []}, {adminToken: []}]
      responses:
        "200":
          description: It is gone
          content: {application/json: {schema: {$ref: "#/components/schemas/Deleted"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}

  /jobs:
    get:
      operationId: listJobs
      summary: The jobs
      security: [{}, {clientToken: []}, {adminToken: []}]
      parameters:
        - name: tenant
          in: query
          description: Only those of this tenant.
          schema: {type: string}
      responses:
        "200":
          description: In order of admission, then the rest by priority and arrival
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}

  /jobs/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: showJob
      summary: One job
      security: [{}, {clientToken: []}, {adminToken: []}]
      parameters:
        - name: wait
          in: query
          description: A duration such as 30s, cut to 60s, for which to wait while it is queued.
          schema: {type: string}
      responses:
        "200":
          description: The job
          headers:
            Retry-After:
              description: Seconds to pause before asking again, if too many others wait and so this call could not.
              schema: {type: integer}
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putJob
      summary: Enqueue a job, or change a queued one
      security: [{clientToken: []}, {adminToken: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/JobRequest"}}}
      responses:
        "200":
          description: Admitted already, if it fits
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        "409":
          description: It differs from a job that is no longer queued, or there are too many jobs
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteJob
      summary: Forget a job, and end its charge
      security: [{clientToken: []}, {adminToken: []}]
      responses:
        "200":
          description: It is gone
          content: {application/json: {schema: {$ref: "#/components/schemas/Deleted"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}

  /jobs/{id}/state:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    post:
      operationId: setJobState
      summary: Say that a job runs or has finished
      security: [{clientToken: []}, {adminToken: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/JobStateChange"}}}
      responses:
        "200":
          description: The job
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        "409":
          description: It has finished in another way, or is queued and so cannot run
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}

  /usage/reports:
    post:
      operationId: reportUsage
      summary: Store a ClusterUsageReport
      security: [{clientToken: []}, {adminToken: []}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}
      responses:
        "200":
          description: The priorities after it
          content: {application/json: {schema: {$ref: "#/components/schemas/Priorities"}}}
        "409":
          description: The stored report is newer
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}

  /usage/leases:
    post:
      operationId: reportLeases
      summary: Store a ClusterLeasedReport
      security: [{clientToken: []}, {adminToken: []}]
      parameters:
        - name: pool
          in: query
          description: The cluster pool.
          schema: {type: string}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}
      responses:
        "200":
          description: The priorities, which are unchanged
          content: {application/json: {schema: {$ref: "#/components/schemas/Priorities"}}}
        "409":
          description: The stored report is newer
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}

  /usage/clusters:
    get:
      operationId: listClusters
      summary: What is stored of each cluster
      security: [{}, {clientToken: []}, {adminToken: []}]
      responses:
        "200":
          description: By id
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Cluster"}}}}
        default: {$ref: "#/components/responses/Error"}

  /usage/clusters/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    delete:
      operationId: deleteCluster
      summary: Forget a cluster's reports and priorities
      security: [{clientToken: []}, {adminToken: []}]
      responses:
        "200":
          description: It is gone
          content: {application/json: {schema: {$ref: "#/components/schemas/Deleted"}}}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}

  /usage/queues:
    get:
      operationId: listQueueHistory
      summary: The history of each queue over the active clusters
      security: [{}, {clientToken: []}, {adminToken: []}]
      parameters:
        - name: pool
          in: query
          description: Only this cluster pool.
          schema: {type: string}
      responses:
        "200":
          description: With the local leaves that have a factor
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/QueueHistory"}}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    clientToken:
      type: http
      scheme: bearer
      description: The word in client.token, in the server's data directory.
    adminToken:
      type: http
      scheme: bearer
      description: The word in admin.token, in the server's data directory, or a named token.

  parameters:
    rm:
      name: rm
      in: query
      description: One resource manager, registered or not, instead of all.
      schema: {type: string}
    since: {name: since, in: query, description: "An age such as 7d, or a time such as 2027-01-31T03:00:00Z", schema: {type: string}}
    until: {name: until, in: query, description: "Likewise", schema: {type: string}}
    partition: {name: partition, in: query, description: "A bare name, or [rmID]name", schema: {type: string}}
    queue: {name: queue, in: query, description: "With the queues below it", schema: {type: string}}
    user: {name: user, in: query, description: "Only this user", schema: {type: string}}
    application: {name: application, in: query, description: "Only this id", schema: {type: string}}
    before: {name: before, in: query, description: "Only lower ids, for the next page", schema: {type: integer, format: int64}}
    limit: {name: limit, in: query, description: "The most to give", schema: {type: integer, default: 1000, maximum: 100000}}
    reason: {name: reason, in: query, description: "For the audit trail. Every change takes it", schema: {type: string, maxLength: 1024}}
    dryRun:
      name: dryRun
      in: query
      description: Only says what would change.
      schema: {type: boolean, default: false}

  responses:
    Error:
      description: 400 for a bad parameter, 401 or 403 for a missing or wrong token, 413 or 503 at a limit, 503 without the store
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
        applicationState: {type: string, enum: [New, Accepted, Running, Completing, Failing, Resuming, Queued]}
        controls: {type: array, items: {type: string}, description: Those that bear on it}
        job: {$ref: "#/components/schemas/Job"}
        waits:
          type: array
          items: {$ref: "#/components/schemas/Wait"}
        moreWaits: {type: integer, format: int64, description: How many groups were left out}

    Run:
      type: object
      properties:
        id: {type: integer, format: int64}
        applicationID: {type: string}
        partition: {type: string}
        queueName: {type: string, description: "The last that it was in"}
        user: {type: string}
        groups: {type: array, items: {type: string}}
        submitted: {$ref: "#/components/schemas/Time"}
        started: {$ref: "#/components/schemas/Time"}
        ended: {$ref: "#/components/schemas/Time"}
        state: {type: string, description: "They are listed in history.md"}
        reason: {type: string}
        stateLog: {type: array, items: {type: object, properties: {time: {$ref: "#/components/schemas/Time"}, applicationState: {type: string}}}}
        placements: {type: integer, format: int64}
        meanWaitSeconds: {type: number}
        longestWaitSeconds: {type: number}
        peak: {$ref: "#/components/schemas/Figures"}
        resource_seconds: {$ref: "#/components/schemas/Figures"}
        preemptionCount: {type: integer, format: int64}
        preemptions: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Preemption"}}

    Preemption:
      type: object
      properties:
        time: {$ref: "#/components/schemas/Time"}
        allocationKey: {type: string}
        nodeId: {type: string}
        resource: {$ref: "#/components/schemas/Figures"}
        cause: {type: string, enum: [guarantee, priority, scavenger, required_node, maximum]}
        forQueue: {type: string}
        forApplication: {type: string}
        forKey: {type: string}

    UsageSum:
      type: object
      properties:
        name: {type: string}
        resource_seconds: {$ref: "#/components/schemas/Figures"}
        parts: {type: array, items: {$ref: "#/components/schemas/Figures"}, description: "With splitAt"}

    Tasks:
      type: object
      properties:
        applicationID: {type: string}
        queueName: {type: string}
        user: {type: string}
        groups: {type: array, items: {type: string}}
        submitted: {$ref: "#/components/schemas/Time"}
        count: {type: integer, format: int64}
        meanSeconds: {type: number}
        resource: {$ref: "#/components/schemas/Figures"}
        priority: {type: integer, format: int64}
        gang: {type: boolean}
        selector: {type: string}
        running: {type: boolean}

    Changed:
      type: object
      properties:
        changed: {type: boolean}
        change: {type: string, description: "As the audit trail has it"}
        token: {type: string}

    Control:
      type: object
      properties:
        partition: {type: string}
        control: {type: string, enum: [cordon, pause, hold, priority, move, cancel]}
        name: {type: string}
        priority: {type: integer, format: int64}
        queue: {type: string}
        caller: {type: string}
        reason: {type: string}
        time: {$ref: "#/components/schemas/Time"}

    AuditEntry:
      type: object
      properties:
        id: {type: integer, format: int64}
        time: {$ref: "#/components/schemas/Time"}
        caller: {type: string}
        peer: {type: string}
        workload: {type: boolean}
        change: {type: string}
        reason: {type: string}

    AdminToken:
      type: object
      properties:
        name: {type: string}
        time: {$ref: "#/components/schemas/Time"}

    Events:
      type: object
      properties:
        instance: {type: string, description: "New at each start"}
        next: {type: integer, format: int64, description: "The id of the next event"}
        events: {type: array, items: {type: object, description: "As in monitoring.md, with id and partition"}}

    Wait:
      type: object
      required: [code, message, remedy]
      properties:
        code: {type: string, description: Stable. They are listed in waiting.md, example: queue_maximum}
        message: {type: string, description: What blocks the asks now}
        remedy: {type: string, description: "What would start the first of them, counting the work that may go before it"}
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
        ahead:
          type: integer
          format: int64
          description: How many asks and gangs are before the first in its leaf. Absent if it came after a forecast that is still in use.
        expectedStartSeconds:
          type: integer
          format: int64
          description: How long until the first is expected to start. Absent if that cannot be worked out.
        expectedStartBasis:
          type: string
          enum: [estimates, guesses, reservation]
          description: What that rests on, as waiting.md describes.

    Quantities:
      type: object
      description: Kubernetes quantities such as 500m, by resource. A request may also give numbers.
      additionalProperties: {oneOf: [{type: string}, {type: number}]}
    Figures: {type: object, additionalProperties: {type: number}}

    Deleted:
      type: object
      required: [deleted]
      properties:
        deleted: {type: string}

    TokenRequest:
      type: object
      description: A release ignores the caps and the ttl.
      required: [project, domain, execution, token]
      properties:
        project: {type: string, description: "Without a colon"}
        domain: {type: string, description: "Without a colon"}
        execution: {type: string}
        token: {type: string}
        projectCap: {type: integer, format: int64, minimum: 0}
        domainCap: {type: integer, format: int64, minimum: 0}
        ttl: {type: string, description: "A duration such as 30s"}

    TokenVerdict:
      type: object
      required: [status, token, held]
      properties:
        status: {type: string, enum: [GRANTED, EXHAUSTED]}
        limit: {type: string, enum: [pool, project, domain]}
        token: {type: string, description: "As the store holds it"}
        held: {type: integer, format: int64}

    TokenRelease:
      type: object
      required: [released, token, held]
      properties:
        released: {type: boolean, description: "Whether it was held"}
        token: {type: string}
        held: {type: integer, format: int64}

    HeldToken:
      type: object
      required: [token]
      properties:
        token: {type: string}
        expires: {$ref: "#/components/schemas/Time"}

    Pool:
      type: object
      description: A cap is there whenever it is set, even to 0.
      required: [name, quota, redisKey, held, waiting]
      properties:
        name: {type: string}
        quota: {type: integer, format: int64}
        projectCap: {type: integer, format: int64, minimum: 0}
        domainCap: {type: integer, format: int64, minimum: 0}
        redisKey: {type: string}
        held: {type: integer, format: int64}
        waiting: {type: integer, format: int64}
        tokens: {type: array, items: {$ref: "#/components/schemas/HeldToken"}}

    QuotaAmounts:
      type: object
      properties:
        hard: {$ref: "#/components/schemas/Quantities"}
        used: {$ref: "#/components/schemas/Quantities"}

    Quota:
      type: object
      required: [namespace, name, hard, used]
      properties:
        namespace: {type: string}
        name: {type: string}
        hard: {$ref: "#/components/schemas/Quantities"}
        used: {$ref: "#/components/schemas/Quantities"}

    PodGroup:
      type: object
      properties:
        name: {type: string, description: "Ignored"}
        count: {type: integer, format: int64, minimum: 0, default: 1}
        spot: {type: integer, format: int64, minimum: 0, default: 0}
        requests: {$ref: "#/components/schemas/Quantities"}
        limits: {$ref: "#/components/schemas/Quantities"}

    JobRequest:
      type: object
      required: [namespace, groups]
      properties:
        namespace: {type: string}
        groups: {type: array, items: {$ref: "#/components/schemas/PodGroup"}}
        tenant: {type: string, description: "By default the namespace"}
        priority: {type: integer, format: int32, default: 0}
        partition: {type: string, default: default}
        queue: {type: string, description: "The path of a leaf"}
        applicationId: {type: string}

    JobStateChange:
      type: object
      required: [state]
      properties:
        state: {type: string, enum: [RUNNING, SUCCEEDED, FAILED]}

    Lack:
      type: object
      required: [limit, name, resource, requested, available, max]
      properties:
        limit: {type: string, enum: [quota, queue]}
        name: {type: string}
        resource: {type: string}
        requested: {type: string}
        available: {type: string}
        max: {type: string}
        overdrawn: {type: boolean, description: "Whether the quota is used beyond its hard"}

    Job:
      type: object
      required: [id, state, namespace, tenant, priority, partition, request, arrived]
      properties:
        id: {type: string}
        state: {type: string, enum: [QUEUED, ADMITTED, RUNNING, SUCCEEDED, FAILED]}
        namespace: {type: string}
        tenant: {type: string}
        priority: {type: integer, format: int32}
        partition: {type: string}
        queue: {type: string}
        applicationId: {type: string}
        pods: {type: integer, format: int64, description: "Without the spot ones"}
        request: {$ref: "#/components/schemas/Quantities"}
        limits: {$ref: "#/components/schemas/Quantities"}
        arrived: {$ref: "#/components/schemas/Time"}
        admitted: {$ref: "#/components/schemas/Time"}
        chargedUntil: {$ref: "#/components/schemas/Time"}
        finished: {$ref: "#/components/schemas/Time"}
        reason: {type: string, description: "Why it is queued, in a line"}
        lacking: {type: array, items: {$ref: "#/components/schemas/Lack"}}
        heldBackBy: {type: string, description: "The id of a starving job"}

    Report:
      type: object
      description: A message of si-proto/usage.proto in protobuf's JSON, with each Quantity as a plain string.

    Priorities:
      type: object
      required: [clusterId]
      properties:
        clusterId: {type: string}
        priorities: {$ref: "#/components/schemas/Figures"}

    Cluster:
      type: object
      required: [clusterId, pool, active, priorities]
      properties:
        clusterId: {type: string}
        pool: {type: string}
        active: {type: boolean}
        priorities: {$ref: "#/components/schemas/Figures"}
        usageReport: {$ref: "#/components/schemas/Report"}
        leasedReport: {$ref: "#/components/schemas/Report"}
        resourceUsageReport: {$ref: "#/components/schemas/Report"}
        faults: {type: array, items: {type: string}, description: What was corrupt}

    QueueHistory:
      type: object
      description: Resources are in cores and bytes.
      required: [pool, queue, history, factor, effectivePriority, current, leased]
      properties:
        pool: {type: string}
        queue: {type: string}
        history: {type: number}
        factor: {type: number}
        effectivePriority: {type: number}
        current: {$ref: "#/components/schemas/Figures"}
        leased: {$ref: "#/components/schemas/Figures"}
