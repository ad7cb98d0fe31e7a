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

constexpr const char* kMigrations[] = {kConfigRevisions};

}  // namespace

absl::Span<const char* const> Migrations() { return kMigrations; }

}  // namespace berth
