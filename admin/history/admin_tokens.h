#ifndef BERTH_ADMIN_HISTORY_ADMIN_TOKENS_H_
#define BERTH_ADMIN_HISTORY_ADMIN_TOKENS_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "store/database.h"

namespace berth {

// The tokens that name an administrator. Only their hashes are kept.
// Thread-safe.
class AdminTokens {
 public:
  // `database` must outlive the result.
  static absl::StatusOr<std::unique_ptr<AdminTokens>> Load(Database& database);

  // Empty if it is none of them. It does not wait for the disk.
  std::string NameOf(absl::string_view token) const;
  // When each was made, by the wall clock.
  std::map<std::string, absl::Time> List() const;

  // Returns the new token, which is not shown again.
  absl::StatusOr<std::string> Add(const std::string& name);
  absl::Status Remove(const std::string& name);

 private:
  struct Holder {
    std::string name;
    absl::Time made;
  };

  explicit AdminTokens(Database& database) : database_(database) {}

  // Runs `change`, and then reads the table again.
  absl::Status Change(absl::FunctionRef<void(SQLite::Database&)> change);

  Database& database_;
  // Keeps two changes from publishing their results in the wrong order.
  std::mutex change_mutex_;
  mutable std::mutex mutex_;
  std::map<std::string, Holder> by_hash_;
};

}  // namespace berth

#endif  // BERTH_ADMIN_HISTORY_ADMIN_TOKENS_H_
