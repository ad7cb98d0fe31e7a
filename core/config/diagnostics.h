#ifndef BERTH_CORE_CONFIG_DIAGNOSTICS_H_
#define BERTH_CORE_CONFIG_DIAGNOSTICS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "core/limits.h"

namespace berth::config {

// A place in a text, in bytes from its start.
using Offset = uint32_t;

// Collects what is wrong with one file, and where.
class Diagnostics {
 public:
  // The file may use 1/`divisor` of each limit on size.
  explicit Diagnostics(size_t divisor = 1) : divisor_(divisor) {}

  size_t ShareOf(size_t limit) const { return limit / divisor_; }

  // The cause is the concatenation of `pieces`.
  template <typename... Pieces>
  void Error(Offset at, const Pieces&... pieces) {
    Add(errors_, at, absl::StrCat(pieces...));
  }
  template <typename... Pieces>
  void Warn(Offset at, const Pieces&... pieces) {
    Add(warnings_, at, absl::StrCat(pieces...));
  }

  // Accounts for memory that the size of the text does not bound. Past
  // limits::kConfigDerivedBytes it reports one error, which blames `what`,
  // and returns false from then on: the caller skips the work.
  bool Charge(size_t bytes, Offset at, absl::string_view what);
  bool exhausted() const {
    return charged_ > ShareOf(limits::kConfigDerivedBytes);
  }

  // Later offsets are in a text embedded in the file. `origins` has the place
  // in the file of each of its bytes, and of its end.
  void Embed(std::vector<Offset> origins) { origins_ = std::move(origins); }
  // Later offsets are in `text`, which was unpacked from the file's entry
  // `key`. Messages have its lines and columns, and earlier ones are at its
  // start.
  void Unpack(std::string key, std::string text);

  bool failed() const { return !errors_.listed.empty(); }

  // `file:line:column: cause` in file order, where `text` is the whole file.
  std::vector<std::string> Errors(absl::string_view file,
                                  absl::string_view text) const;
  std::vector<std::string> Warnings(absl::string_view file,
                                    absl::string_view text) const;

 private:
  struct Messages {
    // A set, because each use of an alias finds its faults again.
    absl::btree_set<std::pair<Offset, std::string>> listed;
    size_t unlisted = 0;
  };

  void Add(Messages& messages, Offset at, std::string cause);
  std::vector<std::string> Render(const Messages& messages,
                                  absl::string_view file,
                                  absl::string_view text) const;

  size_t divisor_;
  Messages errors_;
  Messages warnings_;
  std::vector<Offset> origins_;
  // The key and the text.
  std::optional<std::pair<std::string, std::string>> unpacked_;
  size_t charged_ = 0;
};

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_DIAGNOSTICS_H_
