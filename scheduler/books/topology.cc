#include "scheduler/books/topology.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/text.h"
#include "scheduler/model/queue.h"

namespace berth {

void Topology::SetLevels(std::vector<std::string> levels,
                         const NodesById& nodes,
                         const std::vector<Application*>& applications) {
  if (levels == levels_) return;
  for (const auto& [id, node] : nodes) Leave(*node);
  levels_ = std::move(levels);
  for (const Application* application : applications) {
    if (application->locality != nullptr)
      Resolve(*application->locality).IgnoreError();
  }
  for (const auto& [id, node] : nodes) Enter(*node);
}

absl::Status Topology::Resolve(Locality& locality) const {
  absl::Status fault;
  const auto depth_of = [&](const char* tag, const std::string& name,
                            size_t if_unknown) -> size_t {
    if (name.empty()) return 0;
    const auto level = std::ranges::find(levels_, name);
    if (level != levels_.end()) return level - levels_.begin() + 1;
    fault.Update(absl::InvalidArgumentError(absl::StrFormat(
        "tag %s is %s, which is no level of root's property %s; that has %s",
        tag, Quoted(name), kTopologyProperty,
        levels_.empty() ? "none" : absl::StrJoin(levels_, ","))));
    return if_unknown;
  };
  locality.required_depth =
      depth_of(kRequiredLevelTag, locality.required, Locality::kUnknownDepth);
  locality.preferred_depth =
      depth_of(kPreferredLevelTag, locality.preferred, 0);
  return fault;
}

void Topology::On(NodeUpdated change) {
  Node& node = change.node;
  if (node.domain != nullptr && node.domain->path == PathOf(node))
    return Touch(node);
  Leave(node);
  Enter(node);
}

Tags Topology::PathOf(const Node& node) const {
  Tags path;
  for (const std::string& level : levels_) {
    const std::string* value = FindTag(node.attributes, level);
    if (value == nullptr) break;
    path.emplace_back(level, *value);
  }
  return path;
}

void Topology::Enter(Node& node) {
  if (levels_.empty()) return;
  Domain* at = &root_;
  for (const auto& level : PathOf(node)) {
    std::unique_ptr<Domain>& child = at->children[level.second];
    if (child == nullptr) {
      child = std::make_unique<Domain>(Domain{.parent = at, .path = at->path});
      child->path.push_back(level);
      child->number = numbering_.Add(*child);
    }
    at = child.get();
  }
  at->nodes.emplace(node.id, &node);
  node.domain = at;
  Touch(node);
  CountMembersOn(node, 1);
}

void Topology::Leave(Node& node) {
  if (node.domain == nullptr) return;
  CountMembersOn(node, -1);
  Touch(node);
  Domain* at = std::exchange(node.domain, nullptr);
  at->nodes.erase(node.id);
  while (at != &root_ && at->nodes.empty() && at->children.empty()) {
    numbering_.Remove(at->number);
    Domain* parent = at->parent;
    parent->children.erase(parent->children.find(at->path.back().second));
    at = parent;
  }
}

void Topology::CountMembersOn(const Node& node, int sign) {
  for (const Allocation* one : node.allocations)
    On(AllocationCharged{*one, sign});
}

void Topology::CountMember(const Allocation& member, int sign) {
  Application& application = *member.application;
  Locality& locality = *application.locality;
  const Domain* domain = DomainOf(*member.node, locality.required_depth);
  if (domain == nullptr) return;
  const int64_t count = locality.members[domain] += sign;
  if (count == 0) locality.members.erase(domain);
  if (count <= 1 || locality.members.size() > 1)
    moved_.emplace(application.arrival, &application);
}

const Domain* Topology::HomeOf(const Locality& locality) {
  const auto home = std::ranges::min_element(
      locality.members, [](const auto& a, const auto& b) {
        return std::tie(b.second, a.first->path) <
               std::tie(a.second, b.first->path);
      });
  return home == locality.members.end() ? nullptr : home->first;
}

Confinement Topology::ConfinementOf(const Allocation& ask) const {
  Confinement confinement{
      .queue = std::string(NodeSelectorOf(*ask.application->queue))};
  if (!KeepsToDomain(ask)) return confinement;
  const Locality& locality = *ask.application->locality;
  NodeSelector& domain = confinement.domain;
  if (const Domain* home = HomeOf(locality)) {
    for (const auto& [level, value] : home->path) domain.Add({level, {value}});
  } else if (locality.required_depth == Locality::kUnknownDepth) {
    // No node matches both.
    for (const bool negated : {false, true})
      domain.Add({.key = locality.required, .negated = negated});
  } else {
    for (size_t i = 0; i < locality.required_depth; ++i)
      domain.Add({levels_[i]});
  }
  return confinement;
}

}  // namespace berth
