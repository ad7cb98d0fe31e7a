#include "scheduler/model/domain.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/text.h"

namespace berth {
namespace {

// Parents come before their children, of which none is deeper than `depth`.
template <typename Visit>
void ForEachDomain(const Domain& top, size_t depth, const Visit& visit) {
  visit(top);
  if (top.depth() >= depth) return;
  for (const auto& child : top.children)
    ForEachDomain(*child.second, depth, visit);
}

}  // namespace

std::vector<const Domain*> DomainsIn(const Domain& top, size_t depth) {
  std::vector<const Domain*> found;
  ForEachDomain(top, depth, [&](const Domain& one) {
    if (one.depth() == depth) found.push_back(&one);
  });
  return found;
}

std::vector<Node*> NodesIn(const Domain& domain) {
  std::vector<Node*> found;
  ForEachDomain(domain, limits::kTopologyLevels, [&](const Domain& one) {
    for (const auto& entry : one.nodes) found.push_back(entry.second);
  });
  return found;
}

std::string NameOf(const Domain& domain) {
  const auto value = [](std::string* out, const auto& level) {
    *out += level.second;
  };
  return absl::StrCat(domain.path.back().first, " ",
                      Quoted(absl::StrJoin(domain.path, "/", value)));
}

}  // namespace berth
