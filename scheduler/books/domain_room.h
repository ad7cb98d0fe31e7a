#ifndef BERTH_SCHEDULER_BOOKS_DOMAIN_ROOM_H_
#define BERTH_SCHEDULER_BOOKS_DOMAIN_ROOM_H_

#include <cstdint>
#include <list>
#include <vector>

#include "scheduler/books/topology.h"
#include "scheduler/model/domain.h"
#include "scheduler/model/run_time.h"
#include "scheduler/model/shape.h"

namespace berth {

// A value for each node and each domain, which is the merger of those in it.
template <typename Value>
struct DomainTable {
  const Value& Of(const Domain& domain) const { return domains[domain.number]; }
  const Value& Of(const Node& node) const { return nodes[node.number]; }

  // Of the members. They are copies, so that a table keeps no shape alive.
  Resource size;
  NodeSelector selector;
  // No value tells of more members than this.
  size_t most = 0;
  uint64_t epoch = 0;
  // By number.
  std::vector<Value> domains;
  std::vector<Value> nodes;
};

// How many members fit in the room that no reservation claims.
struct SpareSlots {
  int64_t count = 0;
};

// When each further member would fit on the schedulable nodes, if work ends as
// expected and none is reserved. A time may be in the past.
struct ReadySlots {
  // Ascending.
  std::vector<Seconds> times;
  // From then on some work has outlived its estimate.
  Seconds valid_until = kForever;
};

// How much room each domain has for the shapes that gangs have lately asked
// for. The first question about a shape looks at every node. Later ones descend
// only into the domains that have changed.
class DomainRoom {
 public:
  explicit DomainRoom(const Topology& topology) : topology_(topology) {}

  // The partition must have levels. Each result is valid until the next call.
  const DomainTable<SpareSlots>& Spare(const Shape& shape);
  // It tells of at least `members`.
  const DomainTable<ReadySlots>& Ready(const Shape& shape, size_t members,
                                       Seconds now);

 private:
  template <typename Value>
  const DomainTable<Value>& Read(std::list<DomainTable<Value>>& tables,
                                 const Shape& shape, size_t most, Seconds now);

  const Topology& topology_;
  // The last to be read is first.
  std::list<DomainTable<SpareSlots>> spare_;
  std::list<DomainTable<ReadySlots>> ready_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_BOOKS_DOMAIN_ROOM_H_
