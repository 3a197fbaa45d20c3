openapi: 3.1.0
info:
  title: rankfill
  summary: 'Matrix completion: send the known entries, get the rest.'
  version: 0.1.0
paths:
  /v1/completions:
    post:
      tags:
      - submit
      summary: Create Completion
      description: Fill the gaps of a matrix.
      operationId: create_completion
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: Idempotency-Key
        in: header
        required: false
        schema:
          type: string
          maxLength: 255
          description: Sent again with the same body, it gives the same reply and starts nothing new.
          default: ''
          title: Idempotency-Key
        description: Sent again with the same body, it gives the same reply and starts nothing new.
      - name: Prefer
        in: header
        required: false
        schema:
          type: string
          description: '`wait=N` holds the reply until the job ends, for N seconds and 60 at most.'
          default: ''
          title: Prefer
        description: '`wait=N` holds the reply until the job ends, for N seconds and 60 at most.'
      responses:
        '202':
          description: Accepted. The job will reach exactly one final state.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '200':
          description: 'With `Prefer: wait`: the job ended in time.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error. `detail` names the cause.
          content: &id001
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CompletionRequest'
  /v1/jobs/{job_id}/updates:
    post:
      tags:
      - submit
      summary: Update Job
      description: A new job with this one's entries and options, and these entries too. This one stays as it is.
      operationId: update_job
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      - name: Idempotency-Key
        in: header
        required: false
        schema:
          type: string
          maxLength: 255
          description: Sent again with the same body, it gives the same reply and starts nothing new.
          default: ''
          title: Idempotency-Key
        description: Sent again with the same body, it gives the same reply and starts nothing new.
      - name: Prefer
        in: header
        required: false
        schema:
          type: string
          description: '`wait=N` holds the reply until the job ends, for N seconds and 60 at most.'
          default: ''
          title: Prefer
        description: '`wait=N` holds the reply until the job ends, for N seconds and 60 at most.'
      responses:
        '202':
          description: Accepted. The job will reach exactly one final state.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '200':
          description: 'With `Prefer: wait`: the job ended in time.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error. `detail` names the cause.
          content: *id001
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UpdateRequest'
  /v1/jobs/{job_id}/reruns:
    post:
      tags:
      - submit
      summary: Rerun Job
      description: A new job on this one's data, which need not be sent again, with any options changed.
      operationId: rerun_job
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      - name: Idempotency-Key
        in: header
        required: false
        schema:
          type: string
          maxLength: 255
          description: Sent again with the same body, it gives the same reply and starts nothing new.
          default: ''
          title: Idempotency-Key
        description: Sent again with the same body, it gives the same reply and starts nothing new.
      - name: Prefer
        in: header
        required: false
        schema:
          type: string
          description: '`wait=N` holds the reply until the job ends, for N seconds and 60 at most.'
          default: ''
          title: Prefer
        description: '`wait=N` holds the reply until the job ends, for N seconds and 60 at most.'
      responses:
        '202':
          description: Accepted. The job will reach exactly one final state.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '200':
          description: 'With `Prefer: wait`: the job ended in time.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error. `detail` names the cause.
          content: *id001
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RerunRequest'
  /v1/decompositions:
    post:
      tags:
      - submit
      summary: Create Decomposition
      description: The singular value decomposition of a matrix, or with `center` its principal components.
      operationId: create_decomposition
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: Idempotency-Key
        in: header
        required: false
        schema:
          type: string
          maxLength: 255
          description: Sent again with the same body, it gives the same reply and starts nothing new.
          default: ''
          title: Idempotency-Key
        description: Sent again with the same body, it gives the same reply and starts nothing new.
      - name: Prefer
        in: header
        required: false
        schema:
          type: string
          description: '`wait=N` holds the reply until the job ends, for N seconds and 60 at most.'
          default: ''
          title: Prefer
        description: '`wait=N` holds the reply until the job ends, for N seconds and 60 at most.'
      responses:
        '202':
          description: Accepted. The job will reach exactly one final state.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '200':
          description: 'With `Prefer: wait`: the job ended in time.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error. `detail` names the cause.
          content: *id001
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DecompositionRequest'
  /v1/recoveries:
    post:
      tags:
      - submit
      summary: Create Recovery
      description: A low-rank matrix or a sparse vector, from any linear measurements.
      operationId: create_recovery
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: Idempotency-Key
        in: header
        required: false
        schema:
          type: string
          maxLength: 255
          description: Sent again with the same body, it gives the same reply and starts nothing new.
          default: ''
          title: Idempotency-Key
        description: Sent again with the same body, it gives the same reply and starts nothing new.
      - name: Prefer
        in: header
        required: false
        schema:
          type: string
          description: '`wait=N` holds the reply until the job ends, for N seconds and 60 at most.'
          default: ''
          title: Prefer
        description: '`wait=N` holds the reply until the job ends, for N seconds and 60 at most.'
      responses:
        '202':
          description: Accepted. The job will reach exactly one final state.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '200':
          description: 'With `Prefer: wait`: the job ended in time.'
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error. `detail` names the cause.
          content: *id001
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RecoveryRequest'
  /v1/matrices:
    post:
      tags:
      - matrices
      summary: Upload Matrix
      description: 'Store a file, for jobs to name by `matrix_id`. For a table, the reply says how it was read.


        In `npy`, NaN is missing. `npz` is what `scipy.sparse.save_npz` writes: stored entries, zeros too, are observed.'
      operationId: upload_matrix
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: format
        in: query
        required: true
        schema:
          enum:
          - csv
          - tsv
          - xlsx
          - xlsm
          - xls
          - ods
          - parquet
          - dta
          - sav
          - sas7bdat
          - xpt
          - mtx
          - npy
          - npz
          type: string
          description: '`csv` and `tsv` may be gzipped.'
          title: Format
        description: '`csv` and `tsv` may be gzipped.'
      - name: layout
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - wide
            - long
            type: string
          - type: 'null'
          description: '`long` is one entry a line: row id, column id, and any value.'
          title: Layout
        description: '`long` is one entry a line: row id, column id, and any value.'
      - name: missing
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
          description: More spellings of a gap, such as -200. `column:0` holds for one column.
          default: []
          title: Missing
        description: More spellings of a gap, such as -200. `column:0` holds for one column.
      - name: real
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
          description: Values that look like a gap but are data, such as -999 or `region:NA`. `*` is any number.
          default: []
          title: Real
        description: Values that look like a gap but are data, such as -999 or `region:NA`. `*` is any number.
      - name: exclude
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
          description: Columns that pass through and stay out of the model.
          default: []
          title: Exclude
        description: Columns that pass through and stay out of the model.
      - name: include
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
          description: Columns to model although they look like ids or text. `*` is all numbers.
          default: []
          title: Include
        description: Columns to model although they look like ids or text. `*` is all numbers.
      - name: types
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
            pattern: ^.+:(number|amount|count|category)$
          description: '`column:type`, where the type is `number`, `amount`, `count` or `category`.'
          default: []
          title: Types
        description: '`column:type`, where the type is `number`, `amount`, `count` or `category`.'
      - name: categories
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
          description: Columns of the type `category`.
          default: []
          title: Categories
        description: Columns of the type `category`.
      - name: time
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The column that orders the rows, or `none`.
          title: Time
        description: The column that orders the rows, or `none`.
      - name: group
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
          description: The columns that name an entity, or `none`.
          default: []
          title: Group
        description: The columns that name an entity, or `none`.
      - name: date_order
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - dmy
            - mdy
            type: string
          - type: 'null'
          description: Whether 01/02 has its day or its month first.
          title: Date Order
        description: Whether 01/02 has its day or its month first.
      - name: row_id
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The column that labels the rows.
          title: Row Id
        description: The column that labels the rows.
      - name: col_id
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: In a long file, the column that holds the column ids.
          title: Col Id
        description: In a long file, the column that holds the column ids.
      - name: value
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: In a long file, the column that holds the values.
          title: Value
        description: In a long file, the column that holds the values.
      - name: header
        in: query
        required: false
        schema:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Header
      - name: skip_lines
        in: query
        required: false
        schema:
          anyOf:
          - type: integer
            maximum: 1000000
            minimum: 0
            format: int64
          - type: 'null'
          description: Lines above the header, or above the data.
          title: Skip Lines
        description: Lines above the header, or above the data.
      - name: skip_footer
        in: query
        required: false
        schema:
          anyOf:
          - type: integer
            minimum: 0
            format: int64
          - type: 'null'
          description: Rows at the end that are not data, such as totals.
          title: Skip Footer
        description: Rows at the end that are not data, such as totals.
      - name: delimiter
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            pattern: ^([\t !#-/:-@\[-`{-~]|tab|spaces|aligned|::)$
          - type: 'null'
          title: Delimiter
      - name: decimal
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - .
            - ','
            type: string
          - type: 'null'
          title: Decimal
      - name: thousands
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - .
            - ','
            - ' '
            - ''''
            type: string
          - type: 'null'
          title: Thousands
      - name: encoding
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            maxLength: 40
          - type: 'null'
          description: For any but UTF-8, UTF-16 and Windows-1252.
          title: Encoding
        description: For any but UTF-8, UTF-16 and Windows-1252.
      - name: sheet
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          title: Sheet
      - name: duplicates
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - refuse
            - mean
            - last
            - sum
            type: string
          - type: 'null'
          description: 'What to do when a cell is given twice: `sum` for `npz`, as scipy does, and else `refuse`.'
          title: Duplicates
        description: 'What to do when a cell is given twice: `sum` for `npz`, as scipy does, and else `refuse`.'
      - name: name
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            maxLength: 255
          - type: 'null'
          description: The file's, which its jobs then take.
          title: Name
        description: The file's, which its jobs then take.
      - name: Idempotency-Key
        in: header
        required: false
        schema:
          type: string
          maxLength: 255
          description: Sent again with the same body, it gives the same reply and starts nothing new.
          default: ''
          title: Idempotency-Key
        description: Sent again with the same body, it gives the same reply and starts nothing new.
      responses:
        '201':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StoredMatrix'
        default:
          description: An error. `detail` names the cause.
          content: *id001
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
        description: Put in a file, and name its `format`.
  /v1/matrices/{matrix_id}:
    get:
      tags:
      - matrices
      summary: Get Matrix
      description: How the file was read.
      operationId: get_matrix
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: matrix_id
        in: path
        required: true
        schema:
          type: string
          title: Matrix Id
        description: Put in the `id` that `POST /v1/matrices` gave.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StoredMatrix'
        default:
          description: An error. `detail` names the cause.
          content: *id001
    delete:
      tags:
      - matrices
      summary: Delete Matrix
      description: Remove the upload. Jobs that use it keep their input.
      operationId: delete_matrix
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: matrix_id
        in: path
        required: true
        schema:
          type: string
          title: Matrix Id
        description: Put in the `id` that `POST /v1/matrices` gave.
      responses:
        '204':
          description: Successful Response
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /v1/jobs:
    get:
      tags:
      - jobs
      summary: List Jobs
      description: Your jobs, the newest first, without their results.
      operationId: list_jobs
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
          default: 50
          title: Limit
          format: int64
      - name: cursor
        in: query
        required: false
        schema:
          type: string
          maxLength: 100
          description: The last page's `next_cursor`.
          default: ''
          title: Cursor
        description: The last page's `next_cursor`.
      - name: search
        in: query
        required: false
        schema:
          type: string
          maxLength: 255
          description: Words in the name, id, solver, status or date.
          default: ''
          title: Search
        description: Words in the name, id, solver, status or date.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobPage'
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /v1/jobs/{job_id}:
    get:
      tags:
      - jobs
      summary: Get Job
      description: The job, with its result once it has succeeded.
      operationId: get_job
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      - name: Prefer
        in: header
        required: false
        schema:
          type: string
          description: '`wait=N` holds the reply until the job ends, for N seconds and 60 at most.'
          default: ''
          title: Prefer
        description: '`wait=N` holds the reply until the job ends, for N seconds and 60 at most.'
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error. `detail` names the cause.
          content: *id001
    delete:
      tags:
      - jobs
      summary: Delete Job
      description: Stop the job, and remove it and its data.
      operationId: delete_job
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      responses:
        '204':
          description: Successful Response
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /v1/jobs/{job_id}/events:
    get:
      tags:
      - jobs
      summary: Stream Job Events
      description: 'Server-sent events, each with the job less its result: `progress` on every change, and `done` at the end.'
      operationId: stream_job_events
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      responses:
        '200':
          description: Successful Response
          content:
            text/event-stream: {}
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /v1/jobs/{job_id}/cancel:
    post:
      tags:
      - jobs
      summary: Cancel Job
      description: Stop a job that has not ended.
      operationId: cancel_job
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /v1/jobs/{job_id}/keep:
    put:
      tags:
      - jobs
      summary: Keep Job
      description: Never let the job expire.
      operationId: keep_job
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      responses:
        '204':
          description: Successful Response
        default:
          description: An error. `detail` names the cause.
          content: *id001
    delete:
      tags:
      - jobs
      summary: Release Job
      description: Let the job expire, counting from now.
      operationId: release_job
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      responses:
        '204':
          description: Successful Response
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /v1/jobs/{job_id}/arrays/{name}:
    get:
      tags:
      - results
      summary: Download Array
      description: 'Stream one of the job''s arrays.


        A completion has `matrix` and `fitted`; `lower` and `upper` with an interval; `draw` with draws; the lists `filled`

        and `top`; and the parts of `u @ diag(s) @ vt + outer(row_offsets, col_scales) + outer(row_scales, col_offsets)`.

        For an uploaded table, `matrix` in a table format is that table, with its gaps filled.

        A name that the job does not have is answered with those that it has.'
      operationId: download_array
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
          title: Name
        description: Put in a model's name, or for an array one such as `matrix`.
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      - name: whole_numbers
        in: query
        required: false
        schema:
          type: boolean
          description: Round the fills of columns that hold only whole numbers.
          default: false
          title: Whole Numbers
        description: Round the fills of columns that hold only whole numbers.
      - name: fill_empty_columns
        in: query
        required: false
        schema:
          type: boolean
          description: Also fill a column that has no entry at all.
          default: false
          title: Fill Empty Columns
        description: Also fill a column that has no entry at all.
      - name: keep_formulas
        in: query
        required: false
        schema:
          type: boolean
          description: Leave the gaps that hold a formula, as a workbook itself does.
          default: false
          title: Keep Formulas
        description: Leave the gaps that hold a formula, as a workbook itself does.
      - name: format
        in: query
        required: false
        schema:
          enum:
          - npy
          - csv
          - tsv
          - xlsx
          - xlsm
          - parquet
          - mtx
          type: string
          default: npy
          title: Format
      - name: index
        in: query
        required: false
        schema:
          type: integer
          minimum: 0
          description: 'For `draw`: which one.'
          default: 0
          title: Index
          format: int64
        description: 'For `draw`: which one.'
      - name: n
        in: query
        required: false
        schema:
          type: integer
          minimum: 1
          exclusiveMaximum: 2147483648
          description: 'For `top` and `recommended`: how many columns for each row.'
          default: 10
          title: N
          format: int64
        description: 'For `top` and `recommended`: how many columns for each row.'
      - name: as_table
        in: query
        required: false
        schema:
          type: boolean
          description: 'For `fitted`, `lower`, `upper` and `draw`: in the uploaded table, as `matrix` is.'
          default: false
          title: As Table
        description: 'For `fitted`, `lower`, `upper` and `draw`: in the uploaded table, as `matrix` is.'
      responses:
        '200':
          description: Successful Response
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /v1/jobs/{job_id}/model:
    get:
      tags:
      - results
      summary: Download Model
      description: The model as one file, which `rankfill.load` opens. It holds the job's data too.
      operationId: download_model
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      responses:
        '200':
          description: Successful Response
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /v1/jobs/{job_id}/pairs:
    post:
      tags:
      - results
      summary: Fill Pairs
      description: Send a table of row ids and column ids, and get it back as CSV with their values.
      operationId: fill_pairs
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      - name: format
        in: query
        required: true
        schema:
          enum:
          - csv
          - tsv
          - xlsx
          - xlsm
          - xls
          - ods
          - parquet
          - dta
          - sav
          - sas7bdat
          - xpt
          - mtx
          - npy
          - npz
          type: string
          description: '`csv` and `tsv` may be gzipped.'
          title: Format
        description: '`csv` and `tsv` may be gzipped.'
      - name: layout
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - wide
            - long
            type: string
          - type: 'null'
          description: '`long` is one entry a line: row id, column id, and any value.'
          title: Layout
        description: '`long` is one entry a line: row id, column id, and any value.'
      - name: missing
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
          description: More spellings of a gap, such as -200. `column:0` holds for one column.
          default: []
          title: Missing
        description: More spellings of a gap, such as -200. `column:0` holds for one column.
      - name: real
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
          description: Values that look like a gap but are data, such as -999 or `region:NA`. `*` is any number.
          default: []
          title: Real
        description: Values that look like a gap but are data, such as -999 or `region:NA`. `*` is any number.
      - name: exclude
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
          description: Columns that pass through and stay out of the model.
          default: []
          title: Exclude
        description: Columns that pass through and stay out of the model.
      - name: include
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
          description: Columns to model although they look like ids or text. `*` is all numbers.
          default: []
          title: Include
        description: Columns to model although they look like ids or text. `*` is all numbers.
      - name: types
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
            pattern: ^.+:(number|amount|count|category)$
          description: '`column:type`, where the type is `number`, `amount`, `count` or `category`.'
          default: []
          title: Types
        description: '`column:type`, where the type is `number`, `amount`, `count` or `category`.'
      - name: categories
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
          description: Columns of the type `category`.
          default: []
          title: Categories
        description: Columns of the type `category`.
      - name: time
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The column that orders the rows, or `none`.
          title: Time
        description: The column that orders the rows, or `none`.
      - name: group
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
          description: The columns that name an entity, or `none`.
          default: []
          title: Group
        description: The columns that name an entity, or `none`.
      - name: date_order
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - dmy
            - mdy
            type: string
          - type: 'null'
          description: Whether 01/02 has its day or its month first.
          title: Date Order
        description: Whether 01/02 has its day or its month first.
      - name: row_id
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The column that labels the rows.
          title: Row Id
        description: The column that labels the rows.
      - name: col_id
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: In a long file, the column that holds the column ids.
          title: Col Id
        description: In a long file, the column that holds the column ids.
      - name: value
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: In a long file, the column that holds the values.
          title: Value
        description: In a long file, the column that holds the values.
      - name: header
        in: query
        required: false
        schema:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Header
      - name: skip_lines
        in: query
        required: false
        schema:
          anyOf:
          - type: integer
            maximum: 1000000
            minimum: 0
            format: int64
          - type: 'null'
          description: Lines above the header, or above the data.
          title: Skip Lines
        description: Lines above the header, or above the data.
      - name: skip_footer
        in: query
        required: false
        schema:
          anyOf:
          - type: integer
            minimum: 0
            format: int64
          - type: 'null'
          description: Rows at the end that are not data, such as totals.
          title: Skip Footer
        description: Rows at the end that are not data, such as totals.
      - name: delimiter
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            pattern: ^([\t !#-/:-@\[-`{-~]|tab|spaces|aligned|::)$
          - type: 'null'
          title: Delimiter
      - name: decimal
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - .
            - ','
            type: string
          - type: 'null'
          title: Decimal
      - name: thousands
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - .
            - ','
            - ' '
            - ''''
            type: string
          - type: 'null'
          title: Thousands
      - name: encoding
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            maxLength: 40
          - type: 'null'
          description: For any but UTF-8, UTF-16 and Windows-1252.
          title: Encoding
        description: For any but UTF-8, UTF-16 and Windows-1252.
      - name: sheet
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          title: Sheet
      - name: duplicates
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - refuse
            - mean
            - last
            - sum
            type: string
          - type: 'null'
          description: 'What to do when a cell is given twice: `sum` for `npz`, as scipy does, and else `refuse`.'
          title: Duplicates
        description: 'What to do when a cell is given twice: `sum` for `npz`, as scipy does, and else `refuse`.'
      responses:
        '200':
          description: Successful Response
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
        default:
          description: An error. `detail` names the cause.
          content: *id001
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
        description: Put in a file of ids that the job's own file has.
  /v1/jobs/{job_id}/predict:
    post:
      tags:
      - results
      summary: Predict
      description: The values of single cells, exactly as `matrix` has them.
      operationId: predict
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Predictions'
        default:
          description: An error. `detail` names the cause.
          content: *id001
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PredictRequest'
  /v1/jobs/{job_id}/transform:
    post:
      tags:
      - results
      summary: Transform
      description: Fill the gaps of new rows.
      operationId: transform
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Transformed'
        default:
          description: An error. `detail` names the cause.
          content: *id001
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TransformRequest'
  /v1/jobs/{job_id}/top:
    post:
      tags:
      - results
      summary: Top
      description: Each row's highest fills among the columns that it has not seen.
      operationId: top
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Top'
        default:
          description: An error. `detail` names the cause.
          content: *id001
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TopRequest'
  /v1/jobs/{job_id}/recommend:
    post:
      tags:
      - results
      summary: Recommend
      description: The columns that each row, or a new one, is likeliest to take up and like. The job needs `recommend`.
      operationId: recommend
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Recommendations'
        default:
          description: An error. `detail` names the cause.
          content: *id001
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RecommendRequest'
  /v1/jobs/{job_id}/similar:
    post:
      tags:
      - results
      summary: Find Similar
      description: The columns most like each of these columns, or the rows most like each of these rows.
      operationId: find_similar
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Similar'
        default:
          description: An error. `detail` names the cause.
          content: *id001
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SimilarRequest'
  /v1/jobs/{job_id}/labels:
    get:
      tags:
      - results
      summary: Get Labels
      description: The labels that a file gave to the matrix's rows and columns, and so to the factors'.
      operationId: get_labels
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobLabels'
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /v1/models/{name}:
    put:
      tags:
      - models
      summary: Name Model
      description: Let the name stand for this job in every `/v1/jobs/{id}` route. It moves at once, and its job never expires.
      operationId: name_model
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
          title: Name
        description: Put in a model's name, or for an array one such as `matrix`.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NamedModel'
        default:
          description: An error. `detail` names the cause.
          content: *id001
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ModelTarget'
    get:
      tags:
      - models
      summary: Get Model
      description: The job that has the name now.
      operationId: get_model
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
          title: Name
        description: Put in a model's name, or for an array one such as `matrix`.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NamedModel'
        default:
          description: An error. `detail` names the cause.
          content: *id001
    delete:
      tags:
      - models
      summary: Delete Model
      description: Remove the name. Its job then expires as any other does.
      operationId: delete_model
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
          title: Name
        description: Put in a model's name, or for an array one such as `matrix`.
      responses:
        '204':
          description: Successful Response
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /v1/models:
    get:
      tags:
      - models
      summary: List Models
      description: Your names, and their jobs.
      operationId: list_models
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NamedModels'
        default:
          description: An error. `detail` names the cause.
          content: *id001
      security:
      - ApiKey: []
      - {}
  /v1/batches:
    post:
      tags:
      - batches
      summary: Create Batch
      description: Queue many completions, all or none. An item that is not valid becomes a failed job, with its reason.
      operationId: create_batch
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: Idempotency-Key
        in: header
        required: false
        schema:
          type: string
          maxLength: 255
          description: Sent again with the same body, it gives the same reply and starts nothing new.
          default: ''
          title: Idempotency-Key
        description: Sent again with the same body, it gives the same reply and starts nothing new.
      responses:
        '202':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Batch'
        default:
          description: An error. `detail` names the cause.
          content: *id001
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BatchRequest'
  /v1/batches/{batch_id}:
    get:
      tags:
      - batches
      summary: Get Batch
      description: How far the batch has come.
      operationId: get_batch
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: batch_id
        in: path
        required: true
        schema:
          type: string
          title: Batch Id
        description: Put in the `id` that `POST /v1/batches` gave.
      - name: Prefer
        in: header
        required: false
        schema:
          type: string
          description: '`wait=N` holds the reply until the job ends, for N seconds and 60 at most.'
          default: ''
          title: Prefer
        description: '`wait=N` holds the reply until the job ends, for N seconds and 60 at most.'
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Batch'
        default:
          description: An error. `detail` names the cause.
          content: *id001
    delete:
      tags:
      - batches
      summary: Delete Batch
      description: Remove the batch, its jobs and their data.
      operationId: delete_batch
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: batch_id
        in: path
        required: true
        schema:
          type: string
          title: Batch Id
        description: Put in the `id` that `POST /v1/batches` gave.
      responses:
        '204':
          description: Successful Response
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /v1/batches/{batch_id}/results:
    get:
      tags:
      - batches
      summary: Download Batch Results
      description: 'One line of JSON an item, in the order sent: the job as it stands, with its `custom_id`.'
      operationId: download_batch_results
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: batch_id
        in: path
        required: true
        schema:
          type: string
          title: Batch Id
        description: Put in the `id` that `POST /v1/batches` gave.
      responses:
        '200':
          description: Successful Response
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /v1/batches/{batch_id}/cancel:
    post:
      tags:
      - batches
      summary: Cancel Batch
      description: Stop every job of the batch that has not ended.
      operationId: cancel_batch
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: batch_id
        in: path
        required: true
        schema:
          type: string
          title: Batch Id
        description: Put in the `id` that `POST /v1/batches` gave.
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Batch'
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /healthz:
    get:
      tags:
      - operations
      summary: Check Alive
      description: The API process is up.
      operationId: check_alive
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /readyz:
    get:
      tags:
      - operations
      summary: Check Ready
      description: Redis and a worker are up.
      operationId: check_ready
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /metrics:
    get:
      tags:
      - operations
      summary: Get Metrics
      description: For Prometheus. The figures cover the whole service, whichever API process answers.
      operationId: get_metrics
      responses:
        '200':
          description: Successful Response
          content:
            text/plain:
              schema:
                type: string
        default:
          description: An error. `detail` names the cause.
          content: *id001
      security:
      - ApiKey: []
      - {}
  /v1/jobs/{job_id}/report:
    get:
      tags:
      - results
      summary: Get Report
      description: The job as one HTML file that loads nothing else.
      operationId: get_report
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      - name: compare
        in: query
        required: false
        schema:
          type: array
          items:
            type: string
          maxItems: 99
          description: Other completions to set beside this one.
          default: []
          title: Compare
        description: Other completions to set beside this one.
      responses:
        '200':
          description: Successful Response
          content:
            text/html:
              schema:
                type: string
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /v1/jobs/{job_id}/report/table:
    get:
      tags:
      - results
      summary: Get Report Table
      description: Another page of the report's filled table, as a piece of HTML.
      operationId: get_report_table
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      - name: first_row
        in: query
        required: false
        schema:
          type: integer
          minimum: 0
          exclusiveMaximum: 2147483648
          default: 0
          title: First Row
          format: int64
      - name: first_column
        in: query
        required: false
        schema:
          type: integer
          minimum: 0
          exclusiveMaximum: 2147483648
          default: 0
          title: First Column
          format: int64
      responses:
        '200':
          description: Successful Response
          content:
            text/html:
              schema:
                type: string
        default:
          description: An error. `detail` names the cause.
          content: *id001
  /v1/jobs/{job_id}/report/column:
    get:
      tags:
      - results
      summary: Get Report Column
      description: The report's plots for another column, entity or stretch of time, as a piece of HTML.
      operationId: get_report_column
      security:
      - ApiKey: []
      - {}
      parameters:
      - name: job_id
        in: path
        required: true
        schema:
          type: string
          title: Job Id
        description: Put in the `id` that `POST /v1/completions` gave. The examples suit the job of its first example.
      - name: index
        in: query
        required: false
        schema:
          type: integer
          minimum: 0
          exclusiveMaximum: 2147483648
          default: 0
          title: Index
          format: int64
      - name: entity
        in: query
        required: false
        schema:
          type: integer
          minimum: 0
          exclusiveMaximum: 2147483648
          default: 0
          title: Entity
          format: int64
      - name: first_step
        in: query
        required: false
        schema:
          anyOf:
          - type: integer
            minimum: 0
            exclusiveMaximum: 2147483648
            format: int64
          - type: 'null'
          title: First Step
      responses:
        '200':
          description: Successful Response
          content:
            text/html:
              schema:
                type: string
        default:
          description: An error. `detail` names the cause.
          content: *id001
components:
  schemas:
    Alm:
      additionalProperties: false
      description: 'The inexact augmented Lagrange multiplier method (Lin, Chen and Ma, 2010).


        Minimises `||A||_*` subject to `P(A) = P(M)`, by `A = shrink(A + t P(M - A + Y / mu), t / mu); Y += mu P(M - A)`.

        The paper''s t is 1. Here it lengthens where the entries see little of a move, as in APGL.'
      properties:
        name:
          const: alm
          type: string
          pattern: ^alm$
        max_iterations:
          default: 3000
          description: The most iterations that one fit may take.
          minimum: 1
          type: integer
          format: int64
        tolerance:
          default: 5.0e-06
          description: The relative distance from a solution at which to stop.
          exclusiveMaximum: 1
          minimum: 0
          type: number
          format: double
        seed:
          default: 0
          description: Seeds the starting vectors and the choice of held-out entries.
          exclusiveMaximum: 4294967296
          minimum: 0
          type: integer
          format: int64
        scaling:
          anyOf:
          - enum:
            - none
            - columns
            - rows
            type: string
          - type: 'null'
          description: 'Which side gets a scale of their own. Left open, the data decides, unless a penalty or threshold is
            given: then there is none.'
        noise:
          anyOf:
          - minimum: 0
            type: number
            format: double
          - type: 'null'
          description: Stop once the root mean square residual is down to this; 0 never stops early. Left open, it is 0 for
            exactly low-rank data or a given penalty or threshold, and otherwise chosen on held-out entries.
        offsets:
          anyOf:
          - type: boolean
          - type: 'null'
          description: Take out row and column offsets first. Left open, it is chosen along with `noise`.
        mu:
          anyOf:
          - exclusiveMinimum: 0
            type: number
            format: double
          - type: 'null'
          description: 'The first `mu`, in inverse data units. Left open: 0.3 times the root of the observed share, over the
            entries'' spectral norm.'
        growth:
          anyOf:
          - maximum: 100
            minimum: 1
            type: number
            format: double
          - type: 'null'
          description: 'The factor on `mu` in steps where the fills have settled. Left open: 1.2172 plus 1.8588 times the
            observed share, or on many noisy entries the root of that.'
      required:
      - name
      title: Alm
      type: object
    Als:
      additionalProperties: false
      description: 'Alternating least squares on `||P(M - L R'')||^2 + penalty (||L||^2 + ||R||^2)`, with L and R `rank` wide.


        A shrinkage step between sweeps adds the components that the penalty allows, and drops those that it does not

        (Hastie, Mazumder, Lee and Zadeh, 2015).'
      properties:
        name:
          const: als
          type: string
          pattern: ^als$
        max_iterations:
          default: 1000
          description: The most iterations that one fit may take.
          minimum: 1
          type: integer
          format: int64
        tolerance:
          default: 1.0e-05
          description: The relative distance from a solution at which to stop.
          exclusiveMaximum: 1
          minimum: 0
          type: number
          format: double
        seed:
          default: 0
          description: Seeds the starting vectors and the choice of held-out entries.
          exclusiveMaximum: 4294967296
          minimum: 0
          type: integer
          format: int64
        scaling:
          anyOf:
          - enum:
            - none
            - columns
            - rows
            type: string
          - type: 'null'
          description: 'Which side gets a scale of their own. Left open, the data decides, unless a penalty or threshold is
            given: then there is none.'
        noise:
          anyOf:
          - minimum: 0
            type: number
            format: double
          - type: 'null'
          description: Stop once the root mean square residual is down to this; 0 never stops early. Left open, it is 0 for
            exactly low-rank data or a given penalty or threshold, and otherwise chosen on held-out entries.
        offsets:
          anyOf:
          - type: boolean
          - type: 'null'
          description: Take out row and column offsets first. Left open, it is chosen along with `noise`.
        rank:
          anyOf:
          - minimum: 1
            type: integer
            format: int64
          - type: 'null'
          description: The most components. Left open, the penalty limits them, or for many noisy entries a search.
        penalty:
          anyOf:
          - minimum: 0
            type: number
            format: double
          - type: 'null'
          description: The ridge on both factors. Left open, it falls until the data is fitted to its noise.
      required:
      - name
      title: Als
      type: object
    Apgl:
      additionalProperties: false
      description: 'Accelerated proximal gradient with line search (Toh and Yun, 2010).


        Minimises `||P(X - M)||^2 / 2 + penalty ||X||_*`.'
      properties:
        name:
          const: apgl
          type: string
          pattern: ^apgl$
        max_iterations:
          default: 3000
          description: The most iterations that one fit may take.
          minimum: 1
          type: integer
          format: int64
        tolerance:
          default: 1.0e-06
          description: The relative distance from a solution at which to stop.
          exclusiveMaximum: 1
          minimum: 0
          type: number
          format: double
        seed:
          default: 0
          description: Seeds the starting vectors and the choice of held-out entries.
          exclusiveMaximum: 4294967296
          minimum: 0
          type: integer
          format: int64
        scaling:
          anyOf:
          - enum:
            - none
            - columns
            - rows
            type: string
          - type: 'null'
          description: 'Which side gets a scale of their own. Left open, the data decides, unless a penalty or threshold is
            given: then there is none.'
        noise:
          anyOf:
          - minimum: 0
            type: number
            format: double
          - type: 'null'
          description: Stop once the root mean square residual is down to this; 0 never stops early. Left open, it is 0 for
            exactly low-rank data or a given penalty or threshold, and otherwise chosen on held-out entries.
        offsets:
          anyOf:
          - type: boolean
          - type: 'null'
          description: Take out row and column offsets first. Left open, it is chosen along with `noise`.
        penalty:
          anyOf:
          - exclusiveMinimum: 0
            type: number
            format: double
          - type: 'null'
          description: The weight on the penalty. Left open, it falls until the data is fitted to its noise.
        loss:
          default: squared
          description: '`huber` withstands gross errors in the entries.'
          enum:
          - squared
          - huber
          type: string
        huber_threshold:
          anyOf:
          - minimum: 0
            type: number
            format: double
          - type: 'null'
          description: 'Left open or 0: 1.345 robust deviations of the residual.'
      required:
      - name
      title: Apgl
      type: object
    Auto:
      additionalProperties: false
      description: 'Needs no tuning. Recovers exactly low-rank data to high precision, and learns the rank, the penalties,
        the

        offsets and the noise of any other by variational Bayes.'
      properties:
        name:
          const: auto
          type: string
          pattern: ^auto$
        max_iterations:
          default: 1000
          description: The most iterations that one fit may take.
          minimum: 1
          type: integer
          format: int64
        tolerance:
          anyOf:
          - exclusiveMaximum: 1
            minimum: 0
            type: number
            format: double
          - type: 'null'
          description: 'Left open: a relative residual of 1e-7 for the exact model, and a change in one sweep of 0.002 to
            0.015 times a cell''s uncertainty for the Bayesian one.'
        seed:
          default: 0
          description: Seeds the starting vectors and the choice of held-out entries.
          exclusiveMaximum: 4294967296
          minimum: 0
          type: integer
          format: int64
        scaling:
          anyOf:
          - enum:
            - none
            - columns
            - rows
            type: string
          - type: 'null'
          description: 'Which side gets a scale of their own. Left open, the data decides, unless a penalty or threshold is
            given: then there is none.'
        model:
          anyOf:
          - enum:
            - exact
            - bayesian
            type: string
          - type: 'null'
          description: Left open, the data decides. `bayesian` skips the exact search; `exact` fails without a find.
        corrections:
          default: true
          description: Add what order and similar rows tell, where held-out entries show that it helps. False gives the low-rank
            part alone.
          type: boolean
        order:
          anyOf:
          - enum:
            - none
            - rows
            - columns
            - both
            type: string
          - type: 'null'
          description: Whose neighbours are alike, as in time or in an image. Left open, the data decides.
      required:
      - name
      title: Auto
      type: object
    Batch:
      properties:
        id:
          type: string
        total:
          type: integer
          format: int64
        done:
          type: boolean
        counts:
          $ref: '#/components/schemas/Counts'
        created_at:
          type: string
          format: date-time
        expires_at:
          type: string
          format: date-time
          description: Moves on for as long as any of its jobs exists.
      type: object
      required:
      - id
      - total
      - done
      - counts
      - created_at
      - expires_at
      title: Batch
    BatchItem:
      additionalProperties: false
      properties:
        custom_id:
          description: Your name for the item, unique in the batch.
          maxLength: 200
          minLength: 1
          type: string
        request:
          $ref: '#/components/schemas/CompletionRequest'
      required:
      - custom_id
      - request
      title: BatchItem
      type: object
    BatchRequest:
      additionalProperties: false
      examples:
      - items:
        - custom_id: a
          request:
            matrix:
            - - 1
              - 2
            - - 2
              - 4
            - - 3
              - null
      properties:
        items:
          items:
            $ref: '#/components/schemas/BatchItem'
          minItems: 1
          type: array
      required:
      - items
      title: BatchRequest
      type: object
    Bounds:
      additionalProperties: false
      description: 'Limits on the fills: for the whole matrix, and for single columns in its place. Observed cells stay as
        sent.'
      properties:
        lower:
          anyOf:
          - type: number
            format: double
          - type: 'null'
        upper:
          anyOf:
          - type: number
            format: double
          - type: 'null'
        columns:
          items:
            $ref: '#/components/schemas/ColumnBounds'
          type: array
      title: Bounds
      type: object
    CategoryValidation:
      properties:
        name:
          type: string
        n_held_out:
          type: integer
          format: int64
        accuracy:
          type: number
          description: The share of the known words that is named right when each is left out.
          format: double
        baseline_accuracy:
          type: number
          description: Of the commonest word.
          format: double
      type: object
      required:
      - name
      - n_held_out
      - accuracy
      - baseline_accuracy
      title: CategoryValidation
    Cause:
      description: One thing that a file leaves open.
      properties:
        message:
          type: string
        column:
          anyOf:
          - type: string
          - type: 'null'
          description: Its name, or its number from 1.
        cells:
          description: As they are typed.
          items:
            type: string
          type: array
        choices:
          description: Any one of them settles it. The likeliest is first.
          items:
            $ref: '#/components/schemas/Choice'
          type: array
      required:
      - message
      title: Cause
      type: object
    Choice:
      properties:
        meaning:
          type: string
        options:
          items:
            $ref: '#/components/schemas/Setting'
          type: array
      required:
      - meaning
      - options
      title: Choice
      type: object
    ColumnBounds:
      additionalProperties: false
      properties:
        lower:
          anyOf:
          - type: number
            format: double
          - type: 'null'
        upper:
          anyOf:
          - type: number
            format: double
          - type: 'null'
        column:
          anyOf:
          - minimum: 0
            type: integer
            format: int64
          - type: 'null'
          description: Among the columns of numbers, from 0.
        label:
          anyOf:
          - type: string
          - type: 'null'
          description: Its name in the file, in place of `column`.
      title: ColumnBounds
      type: object
    ColumnLoss:
      additionalProperties: false
      properties:
        column:
          minimum: 0
          type: integer
          format: int64
        loss:
          $ref: '#/components/schemas/Loss'
      required:
      - column
      - loss
      title: ColumnLoss
      type: object
    ColumnReading:
      properties:
        name:
          anyOf:
          - type: string
          - type: 'null'
        role:
          type: string
          enum:
          - number
          - id
          - text
          - empty
          - excluded
          - row_id
          - col_id
          - category
          description: Only `number` and `category` columns are filled.
        type:
          anyOf:
          - type: string
            enum:
            - number
            - amount
            - count
            - category
          - type: 'null'
          description: Of a column that is filled, in a wide table.
        unit:
          anyOf:
          - type: string
          - type: 'null'
          description: 'How its numbers are written, with # for the number, as in `$#`.'
        missing:
          items:
            type: string
          type: array
          description: The spellings of a gap that were given for this column alone.
        first_cells:
          items:
            type: string
          type: array
          description: As typed, in the first 200 columns.
        n_gaps:
          type: integer
          default: 0
          format: int64
        n_left_open:
          type: integer
          description: 'The gaps that are not filled: the column passes through, or is empty.'
          default: 0
          format: int64
        n_censored:
          type: integer
          description: Cells such as <0.5. They stay as typed, and out of the model.
          default: 0
          format: int64
        n_flagged:
          type: integer
          description: Numbers with a flag, as in `20 b`. The number is used, and the flag stays.
          default: 0
          format: int64
        n_formulas:
          type: integer
          description: Gaps that hold a formula. In the workbook, the formula stays.
          default: 0
          format: int64
      type: object
      required:
      - name
      - role
      title: ColumnReading
    ColumnStructure:
      properties:
        column:
          anyOf:
          - type: integer
            format: int64
          - type: 'null'
          description: Its index in the matrix. A column of words has none.
        name:
          anyOf:
          - type: string
          - type: 'null'
        type:
          type: string
          enum:
          - number
          - amount
          - count
          - category
        scale:
          anyOf:
          - type: string
            enum:
            - linear
            - square_root
            - log
          - type: 'null'
          description: On which a number is modelled.
      type: object
      required:
      - column
      - name
      - type
      - scale
      title: ColumnStructure
    ColumnValidation:
      properties:
        column:
          type: integer
          format: int64
        n_held_out:
          type: integer
          format: int64
        rmse:
          type: number
          format: double
        baseline_rmse:
          type: number
          format: double
        name:
          anyOf:
          - type: string
          - type: 'null'
        error:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          description: '`rmse` in the column''s own units.'
        baseline_error:
          anyOf:
          - type: number
            format: double
          - type: 'null'
      type: object
      required:
      - column
      - n_held_out
      - rmse
      - baseline_rmse
      title: ColumnValidation
    CompletionRequest:
      additionalProperties: false
      description: Exactly one of `matrix`, `entries` and `matrix_id`, and how to fill its gaps.
      examples:
      - matrix:
        - - 1
          - 2
          - 5
        - - 2
          - 4
          - 10
        - - 3
          - 6
          - 15
        - - 4
          - 8
          - null
        recommend: true
      - mask:
        - - true
          - true
        - - true
          - true
        - - true
          - false
        matrix:
        - - 1
          - 2
        - - 2
          - 4
        - - 3
          - 0
        solver:
          name: enm
      - entries:
          cols:
          - 0
          - 1
          - 0
          - 1
          - 0
          n_cols: 2
          n_rows: 3
          rows:
          - 0
          - 0
          - 1
          - 1
          - 2
          values:
          - 1
          - 2
          - 2
          - 4
          - 3
        fail_on:
        - not_converged
        - underdetermined
        interval: 0.9
      properties:
        matrix:
          anyOf:
          - items:
              items:
                anyOf:
                - type: number
                  format: double
                - type: 'null'
              type: array
            type: array
          - type: 'null'
          description: Rows of numbers, with null for a gap.
        mask:
          anyOf:
          - items:
              items:
                type: boolean
              type: array
            type: array
          - type: 'null'
          description: For `matrix`, and of its shape. True or 1 is observed.
        entries:
          anyOf:
          - $ref: '#/components/schemas/Entries'
          - type: 'null'
        matrix_id:
          anyOf:
          - maxLength: 100
            type: string
          - type: 'null'
          description: A matrix that was uploaded.
        duplicates:
          default: refuse
          description: What to do when `entries` gives a cell two values.
          enum:
          - refuse
          - mean
          - last
          - sum
          type: string
        row_features:
          anyOf:
          - $ref: '#/components/schemas/MatrixSource'
          - type: 'null'
          description: A row for each row, matched by label or position.
        col_features:
          anyOf:
          - $ref: '#/components/schemas/MatrixSource'
          - type: 'null'
          description: A row for each column.
        times:
          anyOf:
          - items:
              anyOf:
              - type: string
              - type: number
                format: double
            type: array
          - type: 'null'
          description: A date or a number for each row, where no column tells the time.
        groups:
          anyOf:
          - items:
              anyOf:
              - type: string
              - type: integer
                format: int64
            type: array
          - type: 'null'
          description: The entity of each row.
        solver:
          discriminator:
            mapping:
              alm: '#/components/schemas/Alm'
              als: '#/components/schemas/Als'
              apgl: '#/components/schemas/Apgl'
              auto: '#/components/schemas/Auto'
              enm: '#/components/schemas/Enm'
              glrm: '#/components/schemas/Glrm'
              reweighted: '#/components/schemas/Reweighted'
              svt: '#/components/schemas/Svt'
            propertyName: name
          oneOf:
          - $ref: '#/components/schemas/Auto'
          - $ref: '#/components/schemas/Enm'
          - $ref: '#/components/schemas/Svt'
          - $ref: '#/components/schemas/Alm'
          - $ref: '#/components/schemas/Apgl'
          - $ref: '#/components/schemas/Reweighted'
          - $ref: '#/components/schemas/Als'
          - $ref: '#/components/schemas/Glrm'
        validation:
          default: true
          description: Measure the error on held-out entries. `interval` and `draws` need it.
          type: boolean
        interval:
          anyOf:
          - exclusiveMaximum: 1
            exclusiveMinimum: 0
            type: number
            format: double
          - type: 'null'
          description: Ask for bounds that cover this share of the gaps.
        draws:
          default: 0
          description: How many plausible matrices to offer for multiple imputation.
          maximum: 1000
          minimum: 0
          type: integer
          format: int64
        bounds:
          anyOf:
          - $ref: '#/components/schemas/Bounds'
          - type: 'null'
        outliers:
          anyOf:
          - enum:
            - resist
            - keep
            type: string
          - type: 'null'
          description: '`resist` leaves gross errors out of the fit, and lists them. It is the default of `auto`.'
        symmetric:
          anyOf:
          - type: boolean
          - type: 'null'
          description: Whether cell (i, j) is cell (j, i). Left open, the data decides.
        periods:
          anyOf:
          - items:
              minimum: 2
              type: number
              format: double
            maxItems: 4
            type: array
          - type: 'null'
          description: The lengths of the cycles, in steps along the order. Left open, they are found.
        recommend:
          anyOf:
          - type: boolean
          - type: 'null'
          description: Also fit who has what, for `recommend`. It is on where all entries have the same value.
        fail_on:
          description: Warnings that fail the job instead.
          items:
            $ref: '#/components/schemas/WarningCode'
          type: array
        name:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: For people. Left out, it is that of the upload.
        keep:
          default: false
          description: Never let the result expire.
          type: boolean
        webhook_url:
          anyOf:
          - maxLength: 2000
            type: string
          - type: 'null'
          description: Where to post when the job ends.
        start_from:
          anyOf:
          - maxLength: 100
            type: string
          - type: 'null'
          description: 'For `als`: an earlier job whose fit to start from.'
        weights:
          anyOf:
          - $ref: '#/components/schemas/MatrixSource'
          - type: 'null'
          description: For `glrm`, and of the matrix's shape. The default is 1.
      title: CompletionRequest
      type: object
    CompletionResult:
      properties:
        n_rows:
          type: integer
          format: int64
        n_cols:
          type: integer
          format: int64
        n_observed:
          type: integer
          format: int64
        rank:
          type: integer
          description: Of the low-rank part, without the offsets.
          format: int64
        singular_values:
          items:
            type: number
            format: double
          type: array
        iterations:
          type: integer
          format: int64
        converged:
          type: boolean
        stop_reason:
          $ref: '#/components/schemas/StopReason'
        solve_seconds:
          type: number
          description: 'All the computing: rank search, tuning and validation too.'
          format: double
        solver:
          oneOf:
          - $ref: '#/components/schemas/Auto'
          - $ref: '#/components/schemas/Enm'
          - $ref: '#/components/schemas/Svt'
          - $ref: '#/components/schemas/Alm'
          - $ref: '#/components/schemas/Apgl'
          - $ref: '#/components/schemas/Reweighted'
          - $ref: '#/components/schemas/Als'
          - $ref: '#/components/schemas/Glrm'
          description: The parameters in force, with every default resolved.
          discriminator:
            propertyName: name
            mapping:
              alm: '#/components/schemas/Alm'
              als: '#/components/schemas/Als'
              apgl: '#/components/schemas/Apgl'
              auto: '#/components/schemas/Auto'
              enm: '#/components/schemas/Enm'
              glrm: '#/components/schemas/Glrm'
              reweighted: '#/components/schemas/Reweighted'
              svt: '#/components/schemas/Svt'
        noise:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          description: The noise's standard deviation, where the solver has learned it; in each row's or column's own deviations
            if `solver.scaling` is not `none`.
        validation:
          anyOf:
          - $ref: '#/components/schemas/Validation'
          - type: 'null'
          description: Null where it is off or too few entries can be spared.
        structure:
          anyOf:
          - $ref: '#/components/schemas/Structure'
          - type: 'null'
          description: Jobs from release 0.1.0 have none.
        corrections:
          items:
            type: string
          type: array
          description: Of `order`, `neighbors`, `scale` and `trees`, those added to the low-rank part.
        left_out:
          additionalProperties:
            type: string
          type: object
          description: For each of those that was not added, why.
        suspects:
          anyOf:
          - $ref: '#/components/schemas/Suspects'
          - type: 'null'
          description: From a robust loss, or where `outliers` has found any.
        warnings:
          items:
            $ref: '#/components/schemas/ResultWarning'
          type: array
        history:
          items:
            $ref: '#/components/schemas/Iteration'
          type: array
        kind:
          type: string
          const: completion
          pattern: ^completion$
        matrix:
          anyOf:
          - items:
              items:
                type: number
                format: double
              type: array
            type: array
          - type: 'null'
          description: Observed cells exactly as sent, the others filled. Null above 250,000 cells.
        lower:
          anyOf:
          - items:
              items:
                type: number
                format: double
              type: array
            type: array
          - type: 'null'
          description: With `interval`, and under the same limit on size.
        upper:
          anyOf:
          - items:
              items:
                type: number
                format: double
              type: array
            type: array
          - type: 'null'
      type: object
      required:
      - n_rows
      - n_cols
      - n_observed
      - rank
      - singular_values
      - iterations
      - converged
      - stop_reason
      - solve_seconds
      - solver
      - noise
      - validation
      - corrections
      - suspects
      - warnings
      - history
      - kind
      - matrix
      - lower
      - upper
      title: CompletionResult
    Counts:
      properties:
        queued:
          type: integer
          format: int64
        running:
          type: integer
          format: int64
        succeeded:
          type: integer
          format: int64
        failed:
          type: integer
          format: int64
        canceled:
          type: integer
          format: int64
      type: object
      required:
      - queued
      - running
      - succeeded
      - failed
      - canceled
      title: Counts
    DecompositionRequest:
      additionalProperties: false
      description: Exactly one of `matrix`, `entries`, `matrix_id` and `job_id`. Rows are the points, and columns the variables.
      examples:
      - center: true
        matrix:
        - - 1
          - 2
        - - 2
          - 3
        - - 4
          - 9
        variance: 0.95
      properties:
        matrix:
          anyOf:
          - items:
              items:
                anyOf:
                - type: number
                  format: double
                - type: 'null'
              type: array
            type: array
          - type: 'null'
          description: Rows of numbers, with null for a gap.
        mask:
          anyOf:
          - items:
              items:
                type: boolean
              type: array
            type: array
          - type: 'null'
          description: For `matrix`, and of its shape. True or 1 is observed.
        entries:
          anyOf:
          - $ref: '#/components/schemas/Entries'
          - type: 'null'
        matrix_id:
          anyOf:
          - maxLength: 100
            type: string
          - type: 'null'
          description: A matrix that was uploaded.
        duplicates:
          default: refuse
          description: What to do when `entries` gives a cell two values.
          enum:
          - refuse
          - mean
          - last
          - sum
          type: string
        center:
          default: false
          description: Subtract each column's mean first, which makes this PCA of the rows.
          type: boolean
        scale:
          default: false
          description: Divide each column by its standard deviation, for columns in different units.
          type: boolean
        rank:
          anyOf:
          - minimum: 1
            type: integer
            format: int64
          - type: 'null'
          description: The k of the best rank-k approximation, the scores and so on.
        variance:
          anyOf:
          - exclusiveMinimum: 0
            maximum: 1
            type: number
            format: double
          - type: 'null'
          description: 'In place of `rank`: the least k that explains this.'
        penalty:
          default: 0
          description: 'For regularised PCA: the approximation''s singular values lose this.'
          minimum: 0
          type: number
          format: double
        zero_gaps:
          default: false
          description: Take the cells that are not given for zeros, as in a sparse matrix.
          type: boolean
        truncated:
          anyOf:
          - type: boolean
          - type: 'null'
          description: Find only the leading values. Left open, the size decides.
        name:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: For people. Left out, it is that of the upload.
        keep:
          default: false
          description: Never let the result expire.
          type: boolean
        webhook_url:
          anyOf:
          - maxLength: 2000
            type: string
          - type: 'null'
          description: Where to post when the job ends.
        job_id:
          anyOf:
          - maxLength: 100
            type: string
          - type: 'null'
          description: A completion, whose filled matrix to decompose.
      title: DecompositionRequest
      type: object
    DecompositionResult:
      properties:
        n_rows:
          type: integer
          format: int64
        n_cols:
          type: integer
          format: int64
        singular_values:
          items:
            type: number
            format: double
          type: array
        rank:
          anyOf:
          - type: integer
            format: int64
          - type: 'null'
          description: How many singular values are above rounding error.
        explained:
          items:
            type: number
            format: double
          type: array
          description: The share of the squared Frobenius norm in the first 1, 2, ... values.
        condition_number:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          description: Null also where the matrix is rank-deficient.
        distance_to_rank_deficiency:
          anyOf:
          - type: number
            format: double
          - type: 'null'
        norms:
          $ref: '#/components/schemas/Norms'
        k:
          type: integer
          description: The rank of the approximation.
          format: int64
        approximation_error:
          type: number
          description: In the Frobenius norm.
          format: double
        truncated:
          type: boolean
        unknown:
          items:
            type: string
          type: array
          description: The figures that a truncated decomposition leaves null.
        converged:
          type: boolean
        solve_seconds:
          type: number
          format: double
        kind:
          type: string
          const: decomposition
          pattern: ^decomposition$
      type: object
      required:
      - n_rows
      - n_cols
      - singular_values
      - rank
      - explained
      - condition_number
      - distance_to_rank_deficiency
      - norms
      - k
      - approximation_error
      - truncated
      - unknown
      - converged
      - solve_seconds
      - kind
      title: DecompositionResult
    Enm:
      additionalProperties: false
      description: 'Entropy minimisation (Tran, Huang, Chin and Tran, 2016).


        Seeks a local minimum of `||P(X - M)||^2 / 2 + penalty h(s)`, where h is the entropy of the singular values'' shares.

        Negative weights are clipped to zero.'
      properties:
        name:
          const: enm
          type: string
          pattern: ^enm$
        max_iterations:
          default: 3000
          description: The most iterations that one fit may take.
          minimum: 1
          type: integer
          format: int64
        tolerance:
          default: 1.0e-06
          description: The relative distance from a solution at which to stop.
          exclusiveMaximum: 1
          minimum: 0
          type: number
          format: double
        seed:
          default: 0
          description: Seeds the starting vectors and the choice of held-out entries.
          exclusiveMaximum: 4294967296
          minimum: 0
          type: integer
          format: int64
        scaling:
          anyOf:
          - enum:
            - none
            - columns
            - rows
            type: string
          - type: 'null'
          description: 'Which side gets a scale of their own. Left open, the data decides, unless a penalty or threshold is
            given: then there is none.'
        noise:
          anyOf:
          - minimum: 0
            type: number
            format: double
          - type: 'null'
          description: Stop once the root mean square residual is down to this; 0 never stops early. Left open, it is 0 for
            exactly low-rank data or a given penalty or threshold, and otherwise chosen on held-out entries.
        offsets:
          anyOf:
          - type: boolean
          - type: 'null'
          description: Take out row and column offsets first. Left open, it is chosen along with `noise`.
        penalty:
          anyOf:
          - exclusiveMinimum: 0
            type: number
            format: double
          - type: 'null'
          description: The weight on the penalty. Left open, it falls until the data is fitted to its noise.
        loss:
          default: squared
          description: '`huber` withstands gross errors in the entries.'
          enum:
          - squared
          - huber
          type: string
        huber_threshold:
          anyOf:
          - minimum: 0
            type: number
            format: double
          - type: 'null'
          description: 'Left open or 0: 1.345 robust deviations of the residual.'
      required:
      - name
      title: Enm
      type: object
    Entries:
      additionalProperties: false
      description: The observed entries, as parallel arrays with indices from 0.
      properties:
        n_rows:
          minimum: 1
          type: integer
          format: int64
        n_cols:
          minimum: 1
          type: integer
          format: int64
        rows:
          items:
            exclusiveMaximum: 2147483648
            minimum: 0
            type: integer
            format: int64
          type: array
        cols:
          items:
            exclusiveMaximum: 2147483648
            minimum: 0
            type: integer
            format: int64
          type: array
        values:
          anyOf:
          - items:
              type: number
              format: double
            type: array
          - type: 'null'
          description: Left out, the entries are events.
      required:
      - n_rows
      - n_cols
      - rows
      - cols
      title: Entries
      type: object
    FactorPenalty:
      additionalProperties: false
      description: '`ridge ||F||^2 + l1 ||F||_1` on a factor F.'
      properties:
        ridge:
          anyOf:
          - maximum: 1.0e+100
            minimum: 0
            type: number
            format: double
          - type: 'null'
          description: Left open, it is chosen on held-out entries, or is 0 where there are no gaps.
        l1:
          default: 0
          maximum: 1.0e+100
          minimum: 0
          type: number
          format: double
        nonnegative:
          default: false
          type: boolean
      title: FactorPenalty
      type: object
    Glrm:
      additionalProperties: false
      description: 'A generalised low-rank model (Udell, Horn, Zadeh and Boyd, 2016).


        Minimises `sum(weight * loss(value, left @ right.T + offset))` and the factors'' penalties, by alternating

        coordinate descent on parabolas that stand in for the losses.'
      properties:
        name:
          const: glrm
          type: string
          pattern: ^glrm$
        max_iterations:
          default: 500
          description: The most iterations that one fit may take.
          minimum: 1
          type: integer
          format: int64
        tolerance:
          default: 0.0001
          description: The relative distance from a solution at which to stop.
          exclusiveMaximum: 1
          minimum: 0
          type: number
          format: double
        seed:
          default: 0
          description: Seeds the starting vectors and the choice of held-out entries.
          exclusiveMaximum: 4294967296
          minimum: 0
          type: integer
          format: int64
        scaling:
          anyOf:
          - enum:
            - none
            - columns
            - rows
            type: string
          - type: 'null'
          description: 'Which side gets a scale of their own. Left open, the data decides, unless a penalty or threshold is
            given: then there is none.'
        rank:
          anyOf:
          - minimum: 1
            type: integer
            format: int64
          - type: 'null'
          description: Left open, it is chosen on held-out entries, or else is 10 with no gaps and 1 with some.
        loss:
          $ref: '#/components/schemas/Loss'
          default: squared
          description: For every column that `columns` does not name.
        columns:
          items:
            $ref: '#/components/schemas/ColumnLoss'
          type: array
        left:
          $ref: '#/components/schemas/FactorPenalty'
        right:
          $ref: '#/components/schemas/FactorPenalty'
        offsets:
          anyOf:
          - type: boolean
          - type: 'null'
          description: 'One for each column. Left open: unless a factor is non-negative, or an exact fit needs none.'
        huber_threshold:
          anyOf:
          - exclusiveMinimum: 0
            type: number
            format: double
          - type: 'null'
          description: 'Left open: 1.345 robust deviations of the residual.'
      required:
      - name
      title: Glrm
      type: object
    Health:
      properties:
        status:
          type: string
          const: ok
          pattern: ^ok$
      type: object
      required:
      - status
      title: Health
    Iteration:
      properties:
        iteration:
          type: integer
          format: int64
        residual:
          type: number
          format: double
        objective:
          type: number
          format: double
        rank:
          type: integer
          format: int64
        seconds:
          type: number
          format: double
      type: object
      required:
      - iteration
      - residual
      - objective
      - rank
      - seconds
      title: Iteration
      description: One record of the convergence history.
    Job:
      properties:
        id:
          type: string
        name:
          anyOf:
          - type: string
          - type: 'null'
        kind:
          type: string
          enum:
          - completion
          - decomposition
          - recovery
        solver:
          anyOf:
          - type: string
          - type: 'null'
        status:
          $ref: '#/components/schemas/Status'
        attempts:
          type: integer
          description: How often it has been started. More than once, if a worker died.
          format: int64
        progress:
          anyOf:
          - $ref: '#/components/schemas/Progress'
          - type: 'null'
        error:
          anyOf:
          - $ref: '#/components/schemas/JobError'
          - type: 'null'
        created_at:
          type: string
          format: date-time
        started_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
        completed_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
        expires_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          description: Null until the job ends, and for one that is kept.
        keep:
          type: boolean
        batch_id:
          anyOf:
          - type: string
          - type: 'null'
        custom_id:
          anyOf:
          - type: string
          - type: 'null'
        webhook_state:
          anyOf:
          - type: string
            enum:
            - pending
            - delivered
            - failed
          - type: 'null'
        result:
          anyOf:
          - oneOf:
            - $ref: '#/components/schemas/CompletionResult'
            - $ref: '#/components/schemas/DecompositionResult'
            - $ref: '#/components/schemas/RecoveryResult'
            discriminator:
              propertyName: kind
              mapping:
                completion: '#/components/schemas/CompletionResult'
                decomposition: '#/components/schemas/DecompositionResult'
                recovery: '#/components/schemas/RecoveryResult'
          - type: 'null'
      type: object
      required:
      - id
      - name
      - kind
      - solver
      - status
      - attempts
      - progress
      - error
      - created_at
      - started_at
      - completed_at
      - expires_at
      - keep
      - batch_id
      - custom_id
      - webhook_state
      - result
      title: Job
    JobError:
      properties:
        code:
          type: string
          description: A warning named in `fail_on`, `invalid_input`, `worker_died`, `out_of_memory`, `damaged`, `timeout`
            or `internal`.
        message:
          type: string
      type: object
      required:
      - code
      - message
      title: JobError
    JobLabels:
      properties:
        rows:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
        cols:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
        text:
          items:
            type: string
          type: array
          description: The columns other than numbers that bear on the fills.
      type: object
      required:
      - rows
      - cols
      - text
      title: JobLabels
    JobPage:
      properties:
        jobs:
          items:
            $ref: '#/components/schemas/JobSummary'
          type: array
        next_cursor:
          anyOf:
          - type: string
          - type: 'null'
          description: A search may give a short page, and still have more.
      type: object
      required:
      - jobs
      - next_cursor
      title: JobPage
    JobSummary:
      properties:
        id:
          type: string
        name:
          anyOf:
          - type: string
          - type: 'null'
        kind:
          type: string
          enum:
          - completion
          - decomposition
          - recovery
        solver:
          anyOf:
          - type: string
          - type: 'null'
        status:
          $ref: '#/components/schemas/Status'
        attempts:
          type: integer
          description: How often it has been started. More than once, if a worker died.
          format: int64
        progress:
          anyOf:
          - $ref: '#/components/schemas/Progress'
          - type: 'null'
        error:
          anyOf:
          - $ref: '#/components/schemas/JobError'
          - type: 'null'
        created_at:
          type: string
          format: date-time
        started_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
        completed_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
        expires_at:
          anyOf:
          - type: string
            format: date-time
          - type: 'null'
          description: Null until the job ends, and for one that is kept.
        keep:
          type: boolean
        batch_id:
          anyOf:
          - type: string
          - type: 'null'
        custom_id:
          anyOf:
          - type: string
          - type: 'null'
        webhook_state:
          anyOf:
          - type: string
            enum:
            - pending
            - delivered
            - failed
          - type: 'null'
      type: object
      required:
      - id
      - name
      - kind
      - solver
      - status
      - attempts
      - progress
      - error
      - created_at
      - started_at
      - completed_at
      - expires_at
      - keep
      - batch_id
      - custom_id
      - webhook_state
      title: JobSummary
    Loss:
      description: How a column's values come about. `logistic`, `ordinal` and `categorical` fill with the column's own values.
      enum:
      - squared
      - huber
      - absolute
      - logistic
      - poisson
      - ordinal
      - categorical
      title: Loss
      type: string
    MatrixSource:
      additionalProperties: false
      properties:
        matrix:
          anyOf:
          - items:
              items:
                anyOf:
                - type: number
                  format: double
                - type: 'null'
              type: array
            type: array
          - type: 'null'
          description: Rows of numbers, with null for a gap.
        mask:
          anyOf:
          - items:
              items:
                type: boolean
              type: array
            type: array
          - type: 'null'
          description: For `matrix`, and of its shape. True or 1 is observed.
        entries:
          anyOf:
          - $ref: '#/components/schemas/Entries'
          - type: 'null'
        matrix_id:
          anyOf:
          - maxLength: 100
            type: string
          - type: 'null'
          description: A matrix that was uploaded.
        duplicates:
          default: refuse
          description: What to do when `entries` gives a cell two values.
          enum:
          - refuse
          - mean
          - last
          - sum
          type: string
      title: MatrixSource
      type: object
    ModelTarget:
      additionalProperties: false
      examples:
      - job_id: put in the id of a finished completion
      properties:
        job_id:
          description: A completion that has succeeded.
          maxLength: 100
          type: string
      required:
      - job_id
      title: ModelTarget
      type: object
    NamedModel:
      properties:
        name:
          type: string
        job_id:
          type: string
      type: object
      required:
      - name
      - job_id
      title: NamedModel
    NamedModels:
      properties:
        models:
          items:
            $ref: '#/components/schemas/NamedModel'
          type: array
      type: object
      required:
      - models
      title: NamedModels
    Neighbors:
      properties:
        index:
          type: integer
          format: int64
        label:
          anyOf:
          - type: string
          - type: 'null'
        indices:
          items:
            type: integer
            format: int64
          type: array
          description: The most alike first.
        labels:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
        values:
          items:
            type: number
            format: double
          type: array
          description: Cosines, shrunk for those of which little is known.
      type: object
      required:
      - index
      - label
      - indices
      - labels
      - values
      title: Neighbors
    Norms:
      properties:
        frobenius:
          type: number
          format: double
        spectral:
          type: number
          format: double
        nuclear:
          anyOf:
          - type: number
            format: double
          - type: 'null'
      type: object
      required:
      - frobenius
      - spectral
      - nuclear
      title: Norms
    PredictRequest:
      additionalProperties: false
      examples:
      - cols:
        - 2
        - 1
        rows:
        - 3
        - 0
      properties:
        rows:
          anyOf:
          - items:
              exclusiveMaximum: 2147483648
              minimum: 0
              type: integer
              format: int64
            type: array
          - type: 'null'
        cols:
          anyOf:
          - items:
              exclusiveMaximum: 2147483648
              minimum: 0
              type: integer
              format: int64
            type: array
          - type: 'null'
        row_labels:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
          description: In place of `rows`, for a file with labels.
        col_labels:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
        fitted:
          default: false
          description: The model's own value, also where a cell was observed.
          type: boolean
      title: PredictRequest
      type: object
    Predictions:
      properties:
        values:
          items:
            type: number
            format: double
          type: array
        lower:
          anyOf:
          - items:
              type: number
              format: double
            type: array
          - type: 'null'
          description: If the job asked for an interval.
        upper:
          anyOf:
          - items:
              type: number
              format: double
            type: array
          - type: 'null'
        unknown:
          anyOf:
          - items:
              type: boolean
            type: array
          - type: 'null'
          description: 'With labels: true where one is new, and an average stands in.'
      type: object
      required:
      - values
      - lower
      - upper
      - unknown
      title: Predictions
    Problem:
      description: An error, as RFC 9457 describes it.
      properties:
        type:
          default: about:blank
          type: string
        title:
          type: string
        status:
          type: integer
          format: int64
        detail:
          description: Names the cause, and the field, row or cell.
          type: string
        causes:
          description: 'Of a file that was refused: all that it leaves open, with the choices.'
          items:
            $ref: '#/components/schemas/Cause'
          type: array
      required:
      - title
      - status
      - detail
      title: Problem
      type: object
    Progress:
      properties:
        phase:
          type: string
          description: '`search`, `tune`, `validate`, `fit` or `correct`.'
        iteration:
          type: integer
          format: int64
        residual:
          type: number
          format: double
        objective:
          type: number
          format: double
        rank:
          type: integer
          format: int64
        seconds:
          type: number
          format: double
      type: object
      required:
      - phase
      - iteration
      - residual
      - objective
      - rank
      - seconds
      title: Progress
      description: The latest iteration.
    Reading:
      properties:
        layout:
          type: string
          enum:
          - wide
          - long
        header:
          type: boolean
        skip_lines:
          type: integer
          description: Lines above the header, or above the data.
          format: int64
        skip_footer:
          type: integer
          format: int64
        footer:
          items:
            type: string
          type: array
          description: How the first of those last rows start.
        first_data_line:
          type: integer
          format: int64
        empty_rows_skipped:
          type: integer
          format: int64
        encoding:
          anyOf:
          - type: string
          - type: 'null'
        delimiter:
          anyOf:
          - type: string
          - type: 'null'
        decimal:
          type: string
        thousands:
          anyOf:
          - type: string
          - type: 'null'
        sheet:
          anyOf:
          - type: string
          - type: 'null'
        row_id:
          anyOf:
          - type: integer
            format: int64
          - type: 'null'
          description: The number, from 1, of the column that labels the rows.
        columns:
          items:
            $ref: '#/components/schemas/ColumnReading'
          type: array
        time:
          items:
            type: string
          type: array
          description: The columns that order the rows, or `header`.
        group:
          items:
            type: string
          type: array
          description: The columns that name an entity.
        from_frame:
          type: boolean
          description: Whether it is a Python caller's table, whose types are kept.
          default: false
        blank_values:
          anyOf:
          - type: integer
            format: int64
          - type: 'null'
          description: In a long file, the lines whose value is to be filled.
      type: object
      required:
      - layout
      - header
      - skip_lines
      - skip_footer
      - first_data_line
      - empty_rows_skipped
      - delimiter
      - decimal
      - thousands
      - sheet
      - row_id
      - columns
      title: Reading
      description: How a table was read.
    RecommendRequest:
      additionalProperties: false
      description: A column is an index or a label.
      examples:
      - n: 10
        rows:
        - 3
      properties:
        rows:
          anyOf:
          - items:
              exclusiveMaximum: 2147483648
              minimum: 0
              type: integer
              format: int64
            type: array
          - type: 'null'
          description: 'Left out: every row.'
        row_labels:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
        n:
          default: 10
          exclusiveMaximum: 2147483648
          minimum: 1
          type: integer
          format: int64
        history:
          anyOf:
          - items:
              anyOf:
              - type: integer
                format: int64
              - type: string
            type: array
          - additionalProperties:
              type: number
              format: double
            type: object
          - type: 'null'
          description: 'In place of `rows`: a new row''s columns, or its value for each.'
        only:
          anyOf:
          - items:
              anyOf:
              - type: integer
                format: int64
              - type: string
            type: array
          - type: 'null'
        exclude:
          anyOf:
          - items:
              anyOf:
              - type: integer
                format: int64
              - type: string
            type: array
          - type: 'null'
      title: RecommendRequest
      type: object
    Recommendations:
      properties:
        rows:
          items:
            $ref: '#/components/schemas/RowRecommendation'
          type: array
        unknown:
          items:
            type: string
          type: array
          description: The labels of columns that the job has not seen, and has passed over.
      type: object
      required:
      - rows
      - unknown
      title: Recommendations
    RecoveryRequest:
      additionalProperties: false
      description: Find a low-rank X from `measurements = operator @ X.ravel()`, or a sparse x from `operator @ x`.
      examples:
      - measurements:
        - 3
        - 3
        - 0
        operator:
          matrix:
          - - 1
            - 0
            - 1
            - 2
          - - 0
            - 1
            - 1
            - -1
          - - 1
            - 1
            - 0
            - 1
      properties:
        shape:
          anyOf:
          - items:
              minimum: 1
              type: integer
              format: int64
            maxItems: 2
            minItems: 2
            type: array
          - type: 'null'
          description: Of the unknown matrix. Left out, the unknown is a sparse vector.
        solver:
          discriminator:
            mapping:
              apgl: '#/components/schemas/Apgl'
              enm: '#/components/schemas/Enm'
              reweighted: '#/components/schemas/Reweighted'
            propertyName: name
          oneOf:
          - $ref: '#/components/schemas/Enm'
          - $ref: '#/components/schemas/Reweighted'
          - $ref: '#/components/schemas/Apgl'
        name:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: For people. Left out, it is that of the upload.
        keep:
          default: false
          description: Never let the result expire.
          type: boolean
        webhook_url:
          anyOf:
          - maxLength: 2000
            type: string
          - type: 'null'
          description: Where to post when the job ends.
        operator:
          $ref: '#/components/schemas/MatrixSource'
          description: A row for each measurement. Cells that are not given are zeros.
        measurements:
          items:
            maximum: 1.0e+100
            minimum: -1.0e+100
            type: number
            format: double
          minItems: 1
          type: array
      required:
      - operator
      - measurements
      title: RecoveryRequest
      type: object
    RecoveryResult:
      properties:
        rank:
          type: integer
          description: For a vector, how many entries are not zero.
          format: int64
        singular_values:
          items:
            type: number
            format: double
          type: array
          description: For a vector, those entries' magnitudes.
        iterations:
          type: integer
          format: int64
        converged:
          type: boolean
        stop_reason:
          $ref: '#/components/schemas/StopReason'
        solve_seconds:
          type: number
          format: double
        solver:
          oneOf:
          - $ref: '#/components/schemas/Enm'
          - $ref: '#/components/schemas/Reweighted'
          - $ref: '#/components/schemas/Apgl'
          discriminator:
            propertyName: name
            mapping:
              apgl: '#/components/schemas/Apgl'
              enm: '#/components/schemas/Enm'
              reweighted: '#/components/schemas/Reweighted'
        warnings:
          items:
            $ref: '#/components/schemas/ResultWarning'
          type: array
        history:
          items:
            $ref: '#/components/schemas/Iteration'
          type: array
        kind:
          type: string
          const: recovery
          pattern: ^recovery$
        matrix:
          anyOf:
          - items:
              items:
                type: number
                format: double
              type: array
            type: array
          - type: 'null'
          description: With `shape`, up to 250,000 cells.
        vector:
          anyOf:
          - items:
              type: number
              format: double
            type: array
          - type: 'null'
          description: Without `shape`, under the same limit.
      type: object
      required:
      - rank
      - singular_values
      - iterations
      - converged
      - stop_reason
      - solve_seconds
      - solver
      - warnings
      - history
      - kind
      - matrix
      - vector
      title: RecoveryResult
    RerunRequest:
      additionalProperties: false
      examples:
      - options:
          solver:
            name: enm
      properties:
        name:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: For people. Left out, it is that of the upload.
        keep:
          default: false
          description: Never let the result expire.
          type: boolean
        webhook_url:
          anyOf:
          - maxLength: 2000
            type: string
          - type: 'null'
          description: Where to post when the job ends.
        options:
          additionalProperties: true
          description: Those of the job's options that are to change, such as `solver`.
          type: object
      title: RerunRequest
      type: object
    ResultWarning:
      properties:
        code:
          $ref: '#/components/schemas/WarningCode'
        message:
          type: string
      type: object
      required:
      - code
      - message
      title: ResultWarning
    Reweighted:
      additionalProperties: false
      description: 'The iteratively reweighted nuclear norm (Lu, Tang, Yan and Lin, 2014), which descends the log-det penalty.


        Each singular value is shrunk by `penalty / (s + eps)`, with eps a tenth of the largest.'
      properties:
        name:
          const: reweighted
          type: string
          pattern: ^reweighted$
        max_iterations:
          default: 3000
          description: The most iterations that one fit may take.
          minimum: 1
          type: integer
          format: int64
        tolerance:
          default: 1.0e-06
          description: The relative distance from a solution at which to stop.
          exclusiveMaximum: 1
          minimum: 0
          type: number
          format: double
        seed:
          default: 0
          description: Seeds the starting vectors and the choice of held-out entries.
          exclusiveMaximum: 4294967296
          minimum: 0
          type: integer
          format: int64
        scaling:
          anyOf:
          - enum:
            - none
            - columns
            - rows
            type: string
          - type: 'null'
          description: 'Which side gets a scale of their own. Left open, the data decides, unless a penalty or threshold is
            given: then there is none.'
        noise:
          anyOf:
          - minimum: 0
            type: number
            format: double
          - type: 'null'
          description: Stop once the root mean square residual is down to this; 0 never stops early. Left open, it is 0 for
            exactly low-rank data or a given penalty or threshold, and otherwise chosen on held-out entries.
        offsets:
          anyOf:
          - type: boolean
          - type: 'null'
          description: Take out row and column offsets first. Left open, it is chosen along with `noise`.
        penalty:
          anyOf:
          - exclusiveMinimum: 0
            type: number
            format: double
          - type: 'null'
          description: The weight on the penalty. Left open, it falls until the data is fitted to its noise.
        loss:
          default: squared
          description: '`huber` withstands gross errors in the entries.'
          enum:
          - squared
          - huber
          type: string
        huber_threshold:
          anyOf:
          - minimum: 0
            type: number
            format: double
          - type: 'null'
          description: 'Left open or 0: 1.345 robust deviations of the residual.'
      required:
      - name
      title: Reweighted
      type: object
    RowRecommendation:
      properties:
        row:
          anyOf:
          - type: integer
            format: int64
          - type: 'null'
          description: Null for a history, and for a label that the job has not seen.
        row_label:
          anyOf:
          - type: string
          - type: 'null'
        cols:
          items:
            type: integer
            format: int64
          type: array
          description: Never one that the row has. Fewer than `n` if fewer remain.
        col_labels:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
        values:
          items:
            type: number
            format: double
          type: array
          description: Scores, which order one row's columns.
        popular:
          type: boolean
          description: True where nothing is known of the row, and so it gets what is popular.
      type: object
      required:
      - row
      - row_label
      - cols
      - col_labels
      - values
      - popular
      title: RowRecommendation
    RowTop:
      properties:
        row:
          type: integer
          format: int64
        row_label:
          anyOf:
          - type: string
          - type: 'null'
        col_labels:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
        cols:
          items:
            type: integer
            format: int64
          type: array
          description: Unobserved columns, the highest fill first. Fewer than `n` if fewer remain.
        values:
          items:
            type: number
            format: double
          type: array
      type: object
      required:
      - row
      - row_label
      - col_labels
      - cols
      - values
      title: RowTop
    Setting:
      description: A reading option with one value. Add it to those that were sent.
      properties:
        name:
          type: string
        value:
          type: string
      required:
      - name
      - value
      title: Setting
      type: object
    Similar:
      properties:
        similar:
          items:
            $ref: '#/components/schemas/Neighbors'
          type: array
      type: object
      required:
      - similar
      title: Similar
    SimilarRequest:
      additionalProperties: false
      description: Exactly one of the four lists.
      examples:
      - cols:
        - 0
        n: 2
      properties:
        rows:
          anyOf:
          - items:
              exclusiveMaximum: 2147483648
              minimum: 0
              type: integer
              format: int64
            type: array
          - type: 'null'
        cols:
          anyOf:
          - items:
              exclusiveMaximum: 2147483648
              minimum: 0
              type: integer
              format: int64
            type: array
          - type: 'null'
        row_labels:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
        col_labels:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
        n:
          default: 10
          exclusiveMaximum: 2147483648
          minimum: 1
          type: integer
          format: int64
      title: SimilarRequest
      type: object
    Status:
      type: string
      enum:
      - queued
      - running
      - succeeded
      - failed
      - canceled
      title: Status
    StopReason:
      type: string
      enum:
      - tolerance
      - noise_floor
      - max_iterations
      - time_limit
      - rank_limit
      - diverged
      - stalled
      title: StopReason
      description: Why a solver stopped. `tolerance` and `noise_floor` count as converged.
    StoredMatrix:
      properties:
        n_rows:
          type: integer
          format: int64
        n_cols:
          type: integer
          format: int64
        n_observed:
          type: integer
          format: int64
        reading:
          anyOf:
          - $ref: '#/components/schemas/Reading'
          - type: 'null'
          description: For a table.
        id:
          type: string
        name:
          anyOf:
          - type: string
          - type: 'null'
        format:
          type: string
        created_at:
          type: string
          format: date-time
        expires_at:
          type: string
          format: date-time
          description: Moves on each time a job uses the matrix.
      type: object
      required:
      - n_rows
      - n_cols
      - n_observed
      - reading
      - id
      - format
      - created_at
      - expires_at
      title: StoredMatrix
    Structure:
      properties:
        symmetric:
          type: boolean
        long:
          type: boolean
          description: Whether the entries came one a line, with their labels.
          default: false
        implicit:
          type: boolean
          description: Whether they have no values, or all the same one.
          default: false
        time:
          anyOf:
          - type: string
          - type: 'null'
          description: The column that orders the rows; or `header`, or the request's `times`.
        group:
          items:
            type: string
          type: array
          description: The columns that name an entity, or the request's `groups`.
        periods:
          items:
            type: number
            format: double
          type: array
          description: The lengths of the cycles, in steps along the order.
        columns:
          anyOf:
          - items:
              $ref: '#/components/schemas/ColumnStructure'
            type: array
          - type: 'null'
          description: The numbers, up to 1,000, and then the words.
      type: object
      required:
      - symmetric
      title: Structure
      description: What was found out about the matrix, and used.
    Suspects:
      properties:
        count:
          type: integer
          format: int64
        rows:
          items:
            type: integer
            format: int64
          type: array
        cols:
          items:
            type: integer
            format: int64
          type: array
      type: object
      required:
      - count
      - rows
      - cols
      title: Suspects
      description: The entries that look like gross errors. The first thousand are here, and all in the array `suspects`.
    Svt:
      additionalProperties: false
      description: 'Singular value thresholding (Cai, Candes and Shen, 2010).


        Minimises `tau ||X||_* + ||X||_F^2 / 2` subject to `P(X) = P(M)`, by `X = shrink(Y, tau); Y += step P(M - X)`.'
      properties:
        name:
          const: svt
          type: string
          pattern: ^svt$
        max_iterations:
          default: 1000
          description: The most iterations that one fit may take.
          minimum: 1
          type: integer
          format: int64
        tolerance:
          default: 0.0001
          description: The relative distance from a solution at which to stop.
          exclusiveMaximum: 1
          minimum: 0
          type: number
          format: double
        seed:
          default: 0
          description: Seeds the starting vectors and the choice of held-out entries.
          exclusiveMaximum: 4294967296
          minimum: 0
          type: integer
          format: int64
        scaling:
          anyOf:
          - enum:
            - none
            - columns
            - rows
            type: string
          - type: 'null'
          description: 'Which side gets a scale of their own. Left open, the data decides, unless a penalty or threshold is
            given: then there is none.'
        noise:
          anyOf:
          - minimum: 0
            type: number
            format: double
          - type: 'null'
          description: Stop once the root mean square residual is down to this; 0 never stops early. Left open, it is 0 for
            exactly low-rank data or a given penalty or threshold, and otherwise chosen on held-out entries.
        offsets:
          anyOf:
          - type: boolean
          - type: 'null'
          description: Take out row and column offsets first. Left open, it is chosen along with `noise`.
        tau:
          anyOf:
          - exclusiveMinimum: 0
            type: number
            format: double
          - type: 'null'
          description: 'The threshold. Left open: 5 times an estimate of the largest singular value.'
        step:
          anyOf:
          - maximum: 1000000000000.0
            minimum: 1.0e-12
            type: number
            format: double
          - type: 'null'
          description: 'Left open: 1.2 over the observed share, or 0.3 on many noisy entries, shortened whenever the residual
            grows.'
      required:
      - name
      title: Svt
      type: object
    Top:
      properties:
        rows:
          items:
            $ref: '#/components/schemas/RowTop'
          type: array
      type: object
      required:
      - rows
      title: Top
    TopRequest:
      additionalProperties: false
      examples:
      - n: 10
        rows:
        - 3
      properties:
        rows:
          anyOf:
          - items:
              exclusiveMaximum: 2147483648
              minimum: 0
              type: integer
              format: int64
            type: array
          - type: 'null'
          description: 'Left out: every row.'
        row_labels:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
        n:
          default: 10
          exclusiveMaximum: 2147483648
          minimum: 1
          type: integer
          format: int64
      title: TopRequest
      type: object
    TransformRequest:
      additionalProperties: false
      examples:
      - matrix:
        - - 5
          - null
          - null
      properties:
        times:
          anyOf:
          - items:
              anyOf:
              - type: string
              - type: number
                format: double
            type: array
          - type: 'null'
          description: A date or a number for each row, where no column tells the time.
        groups:
          anyOf:
          - items:
              anyOf:
              - type: string
              - type: integer
                format: int64
            type: array
          - type: 'null'
          description: The entity of each row.
        matrix:
          description: New rows, as wide as the job's matrix, with null for a gap.
          items:
            items:
              anyOf:
              - type: number
                format: double
              - type: 'null'
            type: array
          type: array
        col_labels:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
          description: 'The labels of these rows'' columns: any of the job''s, in any order.'
        text:
          additionalProperties:
            items:
              anyOf:
              - type: string
              - type: 'null'
            type: array
          description: 'These rows'' other columns, by name: any of those that the job''s labels list under `text`.'
          type: object
      required:
      - matrix
      title: TransformRequest
      type: object
    Transformed:
      properties:
        matrix:
          items:
            items:
              type: number
              format: double
            type: array
          type: array
        text:
          additionalProperties:
            items:
              anyOf:
              - type: string
              - type: 'null'
            type: array
          type: object
          description: As sent, with the gaps of categories filled.
        unseen:
          additionalProperties:
            items:
              type: string
            type: array
          type: object
          description: Up to 20 new words of each category. They count as gaps.
      type: object
      required:
      - matrix
      - text
      - unseen
      title: Transformed
    UpdateRequest:
      additionalProperties: false
      description: New or changed entries. They may have new rows and columns, by label or beyond the job's shape.
      examples:
      - entries:
          cols:
          - 0
          n_cols: 3
          n_rows: 5
          rows:
          - 4
          values:
          - 5
      properties:
        matrix:
          anyOf:
          - items:
              items:
                anyOf:
                - type: number
                  format: double
                - type: 'null'
              type: array
            type: array
          - type: 'null'
          description: Rows of numbers, with null for a gap.
        mask:
          anyOf:
          - items:
              items:
                type: boolean
              type: array
            type: array
          - type: 'null'
          description: For `matrix`, and of its shape. True or 1 is observed.
        entries:
          anyOf:
          - $ref: '#/components/schemas/Entries'
          - type: 'null'
        matrix_id:
          anyOf:
          - maxLength: 100
            type: string
          - type: 'null'
          description: A matrix that was uploaded.
        duplicates:
          default: refuse
          description: What to do when `entries` gives a cell two values.
          enum:
          - refuse
          - mean
          - last
          - sum
          type: string
        row_features:
          anyOf:
          - $ref: '#/components/schemas/MatrixSource'
          - type: 'null'
          description: A row for each row, matched by label or position.
        col_features:
          anyOf:
          - $ref: '#/components/schemas/MatrixSource'
          - type: 'null'
          description: A row for each column.
        name:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: For people. Left out, it is that of the upload.
        keep:
          default: false
          description: Never let the result expire.
          type: boolean
        webhook_url:
          anyOf:
          - maxLength: 2000
            type: string
          - type: 'null'
          description: Where to post when the job ends.
      title: UpdateRequest
      type: object
    Validation:
      properties:
        rmse:
          type: number
          format: double
        baseline_rmse:
          type: number
          description: Of column means, on the same entries.
          format: double
        n_held_out:
          type: integer
          format: int64
        is_lower_bound:
          type: boolean
          description: Whether the true error may be well above it. A warning says why.
          default: false
        unit:
          type: string
          enum:
          - data
          - column_standard_deviations
        columns:
          anyOf:
          - items:
              $ref: '#/components/schemas/ColumnValidation'
            type: array
          - type: 'null'
          description: In a table, and where columns have their own scale.
        ndcg:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          description: 'With a ranking: of each row''s first ten, at its held-out entries.'
        recall:
          anyOf:
          - type: number
            format: double
          - type: 'null'
        baseline_ndcg:
          anyOf:
          - type: number
            format: double
          - type: 'null'
          description: Of the most popular columns.
        baseline_recall:
          anyOf:
          - type: number
            format: double
          - type: 'null'
        categories:
          items:
            $ref: '#/components/schemas/CategoryValidation'
          type: array
        hard_to_predict:
          items:
            type: string
          type: array
          description: The columns with gaps that beat their baseline by under 5%.
      type: object
      required:
      - rmse
      - baseline_rmse
      - n_held_out
      - unit
      - columns
      title: Validation
      description: The error to expect in the gaps, from entries hidden as the gaps are. The final fit uses all entries.
    WarningCode:
      description: A reason to doubt a result.
      enum:
      - not_converged
      - empty_rows
      - empty_columns
      - disconnected
      - underdetermined
      - no_better_than_means
      - columns_worse_than_means
      - rank_capped
      - unmatched
      - uncalibrated
      - suspect_entries
      - error_is_lower_bound
      - rank_reduced
      - invalid_correlation
      title: WarningCode
      type: string
  securitySchemes:
    ApiKey:
      type: http
      description: Needed where the server has API keys.
      scheme: bearer
