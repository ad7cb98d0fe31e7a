#include "store/migrations.h"

namespace berth {
namespace {

// A row either brings a text, or restores what an earlier row left in force.
// `source` is not constrained, so that a new one needs no migration.
constexpr char kConfigRevisions[] = R"sql(
CREATE TABLE config_revisions (
  number    INTEGER PRIMARY KEY CHECK (number > 0),
  time_ms   INTEGER NOT NULL,  -- Unix time
  source    TEXT NOT NULL,     -- apply, --queues, SIGHUP or rollback
  rm        TEXT CHECK (rm <> ''),  -- NULL: all resource managers
  file_name TEXT,
  checksum  TEXT,
  restores  INTEGER CHECK (restores >= 0 AND restores < number),
  text      BLOB,              -- the bytes as given
  CHECK ((text IS NULL) = (restores IS NOT NULL))
) STRICT;

CREATE TRIGGER config_revisions_no_update BEFORE UPDATE ON config_revisions
BEGIN SELECT RAISE(ABORT, 'config_revisions is append-only'); END;

CREATE TRIGGER config_revisions_no_delete BEFORE DELETE ON config_revisions
BEGIN SELECT RAISE(ABORT, 'config_revisions is append-only'); END;
)sql";

// Columns that end in _ms are Unix times. The usage tables hold the same bytes
// as Redis would, with an empty report for none.
constexpr char kPoolsJobsAndUsage[] = R"sql(
CREATE TABLE pool_tokens (
  pool       TEXT NOT NULL,  -- its redisKey
  token      TEXT NOT NULL,
  expires_ms INTEGER,        -- NULL: held until released
  PRIMARY KEY (pool, token)
) STRICT, WITHOUT ROWID;

CREATE INDEX pool_leases ON pool_tokens (pool, expires_ms)
WHERE expires_ms IS NOT NULL;

CREATE TABLE jobs (
  id               TEXT PRIMARY KEY,
  namespace        TEXT NOT NULL,
  tenant           TEXT NOT NULL,
  priority         INTEGER NOT NULL,
  partition_name   TEXT NOT NULL,
  queue            TEXT NOT NULL,
  application      TEXT NOT NULL,
  state            TEXT NOT NULL,
  arrival          INTEGER NOT NULL UNIQUE,
  turn             INTEGER NOT NULL,
  arrived_ms       INTEGER NOT NULL,
  admitted_ms      INTEGER,
  charged_until_ms INTEGER,
  finished_ms      INTEGER
) STRICT, WITHOUT ROWID;

CREATE TABLE job_requests (
  job      TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
  resource TEXT NOT NULL,
  amount   INTEGER NOT NULL CHECK (amount > 0),  -- cpu in thousandths
  PRIMARY KEY (job, resource)
) STRICT, WITHOUT ROWID;

CREATE TABLE quotas (
  namespace TEXT NOT NULL,
  name      TEXT NOT NULL,
  PRIMARY KEY (namespace, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE quota_amounts (
  namespace TEXT NOT NULL,
  name      TEXT NOT NULL,
  kind      TEXT NOT NULL CHECK (kind IN ('hard', 'used')),
  resource  TEXT NOT NULL,
  amount    INTEGER NOT NULL CHECK (amount >= 0),
  PRIMARY KEY (namespace, name, kind, resource),
  FOREIGN KEY (namespace, name) REFERENCES quotas ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

CREATE TABLE usage_clusters (
  cluster     TEXT PRIMARY KEY,
  report      BLOB NOT NULL,
  leased      BLOB NOT NULL,
  queue_usage BLOB NOT NULL
) STRICT;

CREATE TABLE usage_priorities (
  cluster  TEXT NOT NULL REFERENCES usage_clusters ON DELETE CASCADE,
  queue    TEXT NOT NULL,
  priority TEXT NOT NULL,
  PRIMARY KEY (cluster, queue)
) STRICT, WITHOUT ROWID;
)sql";

// Amounts are JSON objects by type, in wire units; in `used`, times seconds.
// docs/history.md says how usage is counted.
constexpr char kHistoryAndControls[] = R"sql(
CREATE TABLE runs (
  id             INTEGER PRIMARY KEY AUTOINCREMENT,
  partition_name TEXT NOT NULL,  -- [rm]name
  application    TEXT NOT NULL,
  queue          TEXT NOT NULL,  -- the last that it was in
  user_name      TEXT NOT NULL,
  user_groups    TEXT NOT NULL,  -- a JSON list
  submitted_ms   INTEGER NOT NULL,
  started_ms     INTEGER,
  ended_ms       INTEGER,        -- NULL: it is in open_runs
  outcome        TEXT NOT NULL,  -- empty while it is open
  reason         TEXT NOT NULL,
  placements     INTEGER NOT NULL,
  waited_s       REAL NOT NULL,  -- by all of those together
  longest_wait_s REAL NOT NULL,
  peak           TEXT NOT NULL,
  used           TEXT NOT NULL,  -- the sum of its run_usage
  states         TEXT NOT NULL   -- a JSON list of [time_ms, state]
) STRICT;
CREATE INDEX runs_by_application ON runs (application);
CREATE INDEX runs_by_end ON runs (ended_ms);

-- One registration of a partition. Its open runs have run until until_ms.
CREATE TABLE lives (
  id             INTEGER PRIMARY KEY,
  partition_name TEXT NOT NULL,
  began_ms       INTEGER NOT NULL,
  until_ms       INTEGER NOT NULL
) STRICT;

CREATE TABLE open_runs (
  partition_name TEXT NOT NULL,
  application    TEXT NOT NULL,
  run            INTEGER NOT NULL UNIQUE REFERENCES runs,
  life           INTEGER NOT NULL,
  running        TEXT NOT NULL,  -- what it has held from since_ms on
  since_ms       INTEGER NOT NULL,
  counted_ms     INTEGER,        -- how far earlier lives have counted
  unclaimed      TEXT NOT NULL,  -- what it held then, less what was replayed
  has_run        INTEGER NOT NULL,  -- whether it has held anything in this life
  PRIMARY KEY (partition_name, application)
) STRICT, WITHOUT ROWID;

-- Spans of one run may overlap.
CREATE TABLE run_usage (
  run     INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  number  INTEGER NOT NULL,
  queue   TEXT NOT NULL,
  from_ms INTEGER NOT NULL,
  to_ms   INTEGER NOT NULL,
  used    TEXT NOT NULL,
  PRIMARY KEY (run, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE run_tasks (
  run          INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  minute       INTEGER NOT NULL,
  length_class INTEGER NOT NULL,
  size         TEXT NOT NULL,
  selector     TEXT NOT NULL,
  priority     INTEGER NOT NULL,
  gang         INTEGER NOT NULL,
  submitted_ms INTEGER NOT NULL,
  count        INTEGER NOT NULL,
  seconds      REAL NOT NULL,  -- of all of them together
  PRIMARY KEY (run, minute, length_class, size, selector, priority, gang)
) STRICT, WITHOUT ROWID;

CREATE TABLE run_preemptions (
  run             INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  time_ms         INTEGER NOT NULL,
  allocation_key  TEXT NOT NULL,
  node            TEXT NOT NULL,
  size            TEXT NOT NULL,
  cause           TEXT NOT NULL,
  for_queue       TEXT NOT NULL,
  for_application TEXT NOT NULL,
  for_key         TEXT NOT NULL
) STRICT;
CREATE INDEX run_preemptions_by_run ON run_preemptions (run);

CREATE TABLE controls (
  partition_name TEXT NOT NULL,
  kind           TEXT NOT NULL,  -- cordon, pause, hold, priority, move or cancel
  name           TEXT NOT NULL,
  priority       INTEGER NOT NULL,
  queue          TEXT NOT NULL,
  dynamic        INTEGER NOT NULL,
  caller         TEXT NOT NULL,
  reason         TEXT NOT NULL,
  time_ms        INTEGER NOT NULL,
  PRIMARY KEY (partition_name, kind, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE audit (
  id       INTEGER PRIMARY KEY,
  time_ms  INTEGER NOT NULL,
  caller   TEXT NOT NULL,
  peer     TEXT NOT NULL,
  workload INTEGER NOT NULL,  -- whether client.token would have done
  change   TEXT NOT NULL,
  reason   TEXT NOT NULL
) STRICT;

CREATE TABLE admin_tokens (
  name    TEXT PRIMARY KEY,
  sha256  TEXT NOT NULL UNIQUE,  -- in hex
  time_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
)sql";

constexpr const char* kMigrations[] = {kConfigRevisions, kPoolsJobsAndUsage,
                                       kHistoryAndControls};

}  // namespace

absl::Span<const char* const> Migrations() { return kMigrations; }

}  // namespace berth
