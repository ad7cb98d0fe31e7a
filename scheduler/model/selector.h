#ifndef BERTH_SCHEDULER_MODEL_SELECTOR_H_
#define BERTH_SCHEDULER_MODEL_SELECTOR_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "scheduler/model/input.h"

namespace berth {

// A condition on a node's attributes, in the syntax of Kubernetes label
// selectors: `zone=a,model in (V100,A100),!spot`. The default matches all
// nodes.
class NodeSelector {
 public:
  // One of the comma-separated parts. Without values, it asks only whether the
  // attribute exists.
  struct Requirement {
    std::string key;
    std::vector<std::string> values;
    // Then a node without the attribute matches.
    bool negated = false;
  };

  // An error says where the text goes wrong and what was expected there.
  static absl::StatusOr<NodeSelector> Parse(absl::string_view text);

  bool empty() const { return requirements_.empty(); }
  bool Matches(const Tags& attributes) const;

 private:
  std::vector<Requirement> requirements_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_SELECTOR_H_
