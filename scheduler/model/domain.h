#ifndef BERTH_SCHEDULER_MODEL_DOMAIN_H_
#define BERTH_SCHEDULER_MODEL_DOMAIN_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "core/limits.h"
#include "scheduler/model/input.h"
#include "scheduler/model/node.h"

namespace berth {

// The nodes that share the values of the first few levels of the partition's
// topology, such as one rack of one block. The whole partition is the domain of
// depth 0. No other is ever empty.
struct Domain {
  Domain* parent = nullptr;
  // The levels' attributes with their values, widest first.
  Tags path;
  // By value.
  std::map<std::string, std::unique_ptr<Domain>> children;
  // Those that are in none of the children, by id.
  absl::btree_map<absl::string_view, Node*> nodes;

  // Small, and unique among the present domains.
  uint32_t number = 0;
  // The epoch of the Topology in which a node in it last changed.
  uint64_t changed_at = 0;

  size_t depth() const { return path.size(); }
};

// The tags of an application that name a level.
inline constexpr char kRequiredLevelTag[] = "berth.io/topology-required";
inline constexpr char kPreferredLevelTag[] = "berth.io/topology-preferred";

// How close together an application wants its members.
struct Locality {
  // That of a required level which a reload has removed. No node is in it.
  static constexpr size_t kUnknownDepth = limits::kTopologyLevels + 1;

  // Either may be empty.
  std::string required;
  std::string preferred;

  // Topology keeps these. The depths of the two levels, which are 0 for none;
  // and how many members are charged in each domain of the required one.
  size_t required_depth = 0;
  size_t preferred_depth = 0;
  absl::flat_hash_map<const Domain*, int64_t> members;

  size_t narrowest() const { return std::max(required_depth, preferred_depth); }
};

// Null if both are empty.
inline std::unique_ptr<Locality> MakeLocality(std::string required,
                                              std::string preferred) {
  if (required.empty() && preferred.empty()) return nullptr;
  return std::make_unique<Locality>(
      Locality{std::move(required), std::move(preferred)});
}

// Null if the node lacks one of the levels down to that depth.
inline const Domain* DomainOf(const Node& node, size_t depth) {
  const Domain* domain = node.domain;
  while (domain != nullptr && domain->depth() > depth) domain = domain->parent;
  return domain != nullptr && domain->depth() == depth ? domain : nullptr;
}

// `domain` may be null, for anywhere.
inline bool IsIn(const Node& node, const Domain* domain) {
  return domain == nullptr || DomainOf(node, domain->depth()) == domain;
}

// These two list in the order of the paths, and nodes then by id.
std::vector<const Domain*> DomainsIn(const Domain& top, size_t depth);
std::vector<Node*> NodesIn(const Domain& domain);

// `rack "b1/r2"`.
std::string NameOf(const Domain& domain);

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_DOMAIN_H_
