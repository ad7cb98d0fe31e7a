#include "scheduler/predicates/doubts.h"

#include "scheduler/partition.h"

namespace berth {

void Doubts::NoteRefusal(Node& node, const Allocation& ask, absl::Time now) {
  // One ask's refusal says more about the ask than about the node.
  if (node.first_refused == 0) node.first_refused = ask.arrival;
  if (node.doubted || node.first_refused == ask.arrival) return;
  Set(node, true);
  expiries_.emplace_back(now + kDuration, node.id);
}

void Doubts::NotePass(Node& node) {
  node.first_refused = 0;
  Set(node, false);
}

void Doubts::Expire(absl::Time now) {
  for (; !expiries_.empty() && expiries_.front().first <= now;
       expiries_.pop_front()) {
    if (Node* node = partition_.FindNode(expiries_.front().second))
      Set(*node, false);
  }
}

void Doubts::Set(Node& node, bool doubted) {
  if (std::exchange(node.doubted, doubted) != doubted)
    partition_.node_index.NoteLessRoom(node);
}

}  // namespace berth
