#ifndef BERTH_CORE_SELECTOR_H_
#define BERTH_CORE_SELECTOR_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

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

    bool operator==(const Requirement&) const = default;
    template <typename H>
    friend H AbslHashValue(H state, const Requirement& one) {
      return H::combine(std::move(state), one.key, one.values, one.negated);
    }
  };

  // An error says where the text goes wrong and what was expected there.
  static absl::StatusOr<NodeSelector> Parse(absl::string_view text);

  bool empty() const { return requirements_.empty(); }
  bool Matches(
      absl::Span<const std::pair<std::string, std::string>> attributes) const;

  // Its key and values may be any text, even such as Parse() would not take.
  void Add(Requirement requirement) {
    requirements_.push_back(std::move(requirement));
  }
  const std::vector<Requirement>& requirements() const { return requirements_; }

  bool operator==(const NodeSelector&) const = default;

 private:
  std::vector<Requirement> requirements_;
};

}  // namespace berth

#endif  // BERTH_CORE_SELECTOR_H_
