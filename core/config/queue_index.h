#ifndef BERTH_CORE_CONFIG_QUEUE_INDEX_H_
#define BERTH_CORE_CONFIG_QUEUE_INDEX_H_

#include <map>
#include <string>

namespace berth::config {

// The shape of a configured queue as it is written, which is what placement
// rules are checked against.
struct QueueIndex {
  // Whether it says `parent: true`. Root always counts as saying so.
  bool declared_parent = false;
  // Whether its name, or one on its path, is written with capitals.
  bool capitals = false;
  // By name in lower case.
  std::map<std::string, QueueIndex> children;

  bool parent() const { return declared_parent || !children.empty(); }
};

}  // namespace berth::config

#endif  // BERTH_CORE_CONFIG_QUEUE_INDEX_H_
