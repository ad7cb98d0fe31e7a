#ifndef BERTH_STORE_CONFIG_REVISIONS_H_
#define BERTH_STORE_CONFIG_REVISIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "store/database.h"

// The table of all changes that administrators have made to the queues.
namespace berth {

// The words in Revision::source. They are stored, so they cannot change.
inline constexpr char kSourceApply[] = "apply";
inline constexpr char kSourceStart[] = "--queues";
inline constexpr char kSourceSighup[] = "SIGHUP";
inline constexpr char kSourceRollback[] = "rollback";

// One change, without its text.
struct Revision {
  // From 1, without gaps.
  int64_t number = 0;
  // Stored in whole milliseconds.
  absl::Time time;
  std::string source;
  // The resource manager that it is for, or empty for all of them.
  std::string rm;
  // Both are empty for a rollback.
  std::string file_name;
  std::string checksum;
  // Set for a rollback, which has no text: it gives its scope what was in force
  // just after this earlier revision. 0 is before the first.
  std::optional<int64_t> restores;

  bool operator==(const Revision&) const = default;
};

// `apply "queues.yaml" as revision 3`, for the audit trail.
std::string Describe(const Revision& revision);

// Oldest first. DATA_LOSS if one is missing.
absl::StatusOr<std::vector<Revision>> LoadRevisions(Database& database);

// The bytes as they were given. NOT_FOUND if that revision has none.
absl::StatusOr<std::string> LoadRevisionText(Database& database,
                                             int64_t number);

// `revision` must have the next number. A rollback ignores `text`.
absl::Status AppendRevision(Database& database, const Revision& revision,
                            absl::string_view text);

}  // namespace berth

#endif  // BERTH_STORE_CONFIG_REVISIONS_H_
