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

constexpr const char* kMigrations[] = {kConfigRevisions, kPoolsJobsAndUsage};

}  // namespace

absl::Span<const char* const> Migrations() { return kMigrations; }

}  // namespace berth
