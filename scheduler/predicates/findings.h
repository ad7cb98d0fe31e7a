#ifndef BERTH_SCHEDULER_PREDICATES_FINDINGS_H_
#define BERTH_SCHEDULER_PREDICATES_FINDINGS_H_

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "scheduler/nodes/node.h"

namespace berth {

// Nodes, by number.
class NodeSet {
 public:
  bool Contains(const Node& node) const {
    const size_t word = node.number / 64;
    return word < words_.size() && (words_[word] & Bit(node)) != 0;
  }
  void Insert(const Node& node) {
    if (node.number / 64 >= words_.size()) words_.resize(node.number / 64 + 1);
    words_[node.number / 64] |= Bit(node);
  }
  void Clear() { words_.clear(); }
  bool empty() const { return words_.empty(); }

  // Calls `visit` with each number.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (size_t word = 0; word < words_.size(); ++word) {
      for (uint64_t bits = words_[word]; bits != 0; bits &= bits - 1)
        visit(static_cast<uint32_t>(64 * word + std::countr_zero(bits)));
    }
  }

 private:
  static uint64_t Bit(const Node& node) {
    return uint64_t{1} << (node.number % 64);
  }

  std::vector<uint64_t> words_;
};

// What the shim's predicates have said of one ask since its last retry. Answers
// change without notice, so a refusal only keeps the search moving on, and a
// pass only says where to propose.
struct Findings {
  // With `allocate`.
  NodeSet refused;
  NodeSet passed;
  // Without.
  NodeSet unsuitable;
  NodeSet suitable;
  // By PreemptionPredicates. Each node that passed has the arrivals of the
  // victims that the shim counts on.
  NodeSet unclearable;
  absl::btree_map<uint32_t, std::vector<uint64_t>> clearable;
};

// `findings` may be null.
inline bool BarsUse(const Findings* findings, const Node& node) {
  return findings != nullptr && (findings->refused.Contains(node) ||
                                 findings->unsuitable.Contains(node));
}
// What makes a node unsuitable may be one of the victims.
inline bool BarsPreempting(const Findings* findings, const Node& node) {
  return findings != nullptr && (findings->refused.Contains(node) ||
                                 findings->unclearable.Contains(node));
}

}  // namespace berth

#endif  // BERTH_SCHEDULER_PREDICATES_FINDINGS_H_
