#ifndef BERTH_ADMIN_CONFIG_CONFIG_SERVICE_H_
#define BERTH_ADMIN_CONFIG_CONFIG_SERVICE_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "admin/config/queues_file.h"
#include "admin/config/revision_log.h"
#include "core/config/config.h"
#include "rmproxy/cluster_admin.h"
#include "store/database.h"

namespace berth {

struct ChangeOptions {
  // One resource manager, registered or not; or empty for all.
  std::string rm;
  // Whether only to say what the change would do.
  bool dry_run = false;
};

// What a change did, or would do.
struct ChangeOutcome {
  // Its number is 0 unless it was recorded.
  Revision revision;
  // Whether the same text was in force already.
  bool unchanged = false;
  // For each registered RM that it covers. If there is none, `assumed` is set
  // and the one entry is for an idle RM, as if one were registered.
  std::vector<ReloadPreview> previews;
  bool assumed = false;
};

// The queues in force for one resource manager.
struct Standing {
  // Empty for all those that have no entry of their own.
  std::string rm;
  bool registered = false;
  // Absent if the text is the shim's own.
  std::optional<Revision> revision;
  std::shared_ptr<const Config> config;
};

// Keeps the administrators' queues the same in the store and in the scheduler.
// A failure changes neither. Thread-safe; its calls wait for both.
class ConfigService {
 public:
  // Both must outlive it. Start() comes before any other call.
  ConfigService(Database& database, ClusterAdmin& cluster)
      : database_(database), cluster_(cluster) {}

  // Puts the stored revisions in force, and over them `file`, of `--queues`,
  // unless it is as it was when last recorded.
  absl::Status Start(const std::optional<QueuesFile>& file);
  // Puts the file of `--queues` in force, whether it has changed or not.
  absl::StatusOr<ChangeOutcome> Reread(const QueuesFile& file);

  absl::StatusOr<ChangeOutcome> Apply(const QueuesFile& file,
                                      const ChangeOptions& options);
  // To what was in force just after `revision`, where 0 is the shims' own
  // texts. Without one, as RevisionLog::StepBack().
  absl::StatusOr<ChangeOutcome> RollBack(std::optional<int64_t> revision,
                                         const ChangeOptions& options);

  // First the text for all, if there is one; then the registered RMs, earliest
  // first; then the others that have a text to themselves.
  std::vector<Standing> Standings();
  // What a revision gave its scope, whether or not that is still in force.
  absl::StatusOr<Standing> Recall(int64_t revision);
  RevisionLog History();

 private:
  // By the number of the revision that brought them.
  using Texts = absl::btree_map<int64_t, std::shared_ptr<const Config>>;

  // These need `mutex_`.
  absl::Status CheckNumber(int64_t revision) const;
  absl::StatusOr<bool> HasBytes(int64_t revision, const QueuesFile& file);
  absl::StatusOr<bool> IsInForce(const QueuesFile& file, const std::string& rm);
  absl::StatusOr<bool> IsAsLastRecorded(const QueuesFile& file);
  absl::StatusOr<std::shared_ptr<const Config>> LoadText(int64_t revision);
  absl::StatusOr<Texts> LoadTexts(const InForce& state, Texts known);
  absl::StatusOr<ChangeOutcome> Preview(const std::string& rm,
                                        const AdminQueues& queues);
  absl::StatusOr<ChangeOutcome> PreviewUnchanged(const std::string& rm);
  absl::StatusOr<ChangeOutcome> Change(Revision next, const QueuesFile* file,
                                       bool dry_run);
  absl::Status Commit(const Revision& next, absl::string_view bytes,
                      const AdminQueues& queues);

  Database& database_;
  ClusterAdmin& cluster_;

  std::mutex mutex_;
  RevisionLog log_;
  // What the scheduler has, and the texts of that.
  InForce in_force_;
  Texts texts_;
};

}  // namespace berth

#endif  // BERTH_ADMIN_CONFIG_CONFIG_SERVICE_H_
