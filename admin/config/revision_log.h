#ifndef BERTH_ADMIN_CONFIG_REVISION_LOG_H_
#define BERTH_ADMIN_CONFIG_REVISION_LOG_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/string_view.h"
#include "store/config_revisions.h"

namespace berth {

// Whose text each resource manager has: the number of the revision that brought
// it, or 0 for the shim's own.
struct InForce {
  int64_t for_all = 0;
  // Only those that differ from `for_all`.
  absl::btree_map<std::string, int64_t> by_rm;

  // An empty `rm` gives `for_all`.
  int64_t For(absl::string_view rm) const;
  bool operator==(const InForce&) const = default;
};

// The revisions, and what follows from them. The latest one that covers a
// resource manager decides for it, so one for all also ends those for single
// ones.
class RevisionLog {
 public:
  RevisionLog() = default;
  // Numbered from 1 without gaps.
  explicit RevisionLog(std::vector<Revision> revisions)
      : revisions_(std::move(revisions)) {}

  const std::vector<Revision>& revisions() const { return revisions_; }
  // 0 if there is none.
  int64_t latest() const { return std::ssize(revisions_); }
  const Revision& Get(int64_t number) const {
    return revisions_.at(number - 1);
  }
  void Append(Revision revision) { revisions_.push_back(std::move(revision)); }

  // Just after revision `number`, which is from 0 to latest().
  InForce After(int64_t number) const;
  // If `next` were appended.
  InForce With(const Revision& next) const;

  // The `rm` and `restores` of a rollback that takes back the newest text in
  // force: that of `rm`, or of anyone if it is empty. What comes back is always
  // older, so repeating it ends at the shims' own texts, and then gives
  // nothing.
  std::optional<Revision> StepBack(const std::string& rm) const;

  // The last time that the file of `--queues` was recorded, or null.
  const Revision* LastOfQueuesFile() const;

 private:
  int64_t TextAfter(int64_t number, absl::string_view rm) const;

  std::vector<Revision> revisions_;
};

}  // namespace berth

#endif  // BERTH_ADMIN_CONFIG_REVISION_LOG_H_
