#ifndef BERTH_TESTS_CORE_CONFIG_TESTING_H_
#define BERTH_TESTS_CORE_CONFIG_TESTING_H_

#include <initializer_list>
#include <string>

#include "absl/strings/string_view.h"
#include "core/config/config.h"

namespace berth::testing {

// A file with one partition whose root has the children `queues`. The other
// two are further keys of root and of the partition. All are in flow style.
std::string File(absl::string_view queues, absl::string_view root = "",
                 absl::string_view partition = "");

// The first partition of `text`, which must load.
PartitionConfig Load(absl::string_view text);

// The queue root.a, given its further `keys`.
QueueConfig LoadLeaf(absl::string_view keys);

// A text with `»` in front of the place where a message must point, and words
// that the message must have.
struct Fault {
  std::string text;
  std::string words;
};

// Each text is refused with that one error.
void ExpectErrors(std::initializer_list<Fault> faults);
// Each text loads with that one warning.
void ExpectWarnings(std::initializer_list<Fault> faults);
// Each text loads without a warning.
void ExpectClean(std::initializer_list<std::string> texts);

}  // namespace berth::testing

#endif  // BERTH_TESTS_CORE_CONFIG_TESTING_H_
