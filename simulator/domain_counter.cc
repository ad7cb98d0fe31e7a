#include "simulator/domain_counter.h"

#include <utility>

#include "absl/container/flat_hash_set.h"

namespace berth {

DomainCounter::DomainCounter(const std::vector<SimulatedNode>& nodes,
                             const std::vector<std::string>& levels) {
  if (levels.empty()) return;
  // By the parent's number and the value.
  absl::flat_hash_map<std::pair<size_t, std::string>, size_t> numbers;
  size_t last = 0;
  for (const SimulatedNode& node : nodes) {
    size_t number = 0;
    for (const std::string& level : levels) {
      const std::string* value = FindTag(node.attributes, level);
      ++last;
      number = value == nullptr
                   ? last
                   : numbers.try_emplace({number, *value}, last).first->second;
      domains_[node.name].push_back(number);
    }
  }
}

std::vector<int32_t> DomainCounter::Count(
    const std::vector<std::string>& names) const {
  std::vector<int32_t> counts(domains_.at(names.front()).size());
  absl::flat_hash_set<size_t> seen;
  for (const std::string& name : names) {
    const std::vector<size_t>& numbers = domains_.at(name);
    for (size_t level = 0; level < counts.size(); ++level)
      counts[level] += seen.insert(numbers[level]).second ? 1 : 0;
  }
  return counts;
}

}  // namespace berth
