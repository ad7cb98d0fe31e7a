#ifndef BERTH_CLI_DEMO_BOOKS_H_
#define BERTH_CLI_DEMO_BOOKS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace berth {

// The accounting of the partition `default`, as the REST API shows it, without
// the times and histories that a restart loses.
struct Books {
  struct Entry {
    // By field and type, as in `allocatedResource.vcore`. None is 0.
    std::map<std::string, int64_t> amounts;
    // The other fields: a state, a queue, a node.
    std::map<std::string, std::string> facts;

    bool operator==(const Entry&) const = default;
  };
  using Section = std::map<std::string, Entry>;

  Section queues;
  Section nodes;
  Section applications;
  // Foreign ones too. By `application/key`.
  Section allocations;

  bool operator==(const Books&) const = default;
};

// `http` is the server's HOST:PORT.
absl::StatusOr<Books> ReadBooks(const std::string& http);

// Names the first entry that differs, with both its versions.
std::optional<std::string> FindDifference(const Books& before,
                                          const Books& after);

}  // namespace berth

#endif  // BERTH_CLI_DEMO_BOOKS_H_
