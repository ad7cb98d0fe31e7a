#include "scheduler/books/node_outlook.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <queue>
#include <tuple>

#include "scheduler/model/allocation.h"

namespace berth {
namespace {

bool HasSmallerId(const Node& a, const Node& b) {
  return std::tie(a.id_prefix, a.id) < std::tie(b.id_prefix, b.id);
}

Seconds EarliestIn(const Envelope& envelope, const Shape& shape) {
  return shape.bit.has_value() && !envelope.covered[*shape.bit]
             ? kForever
             : envelope.EarliestFor(shape.sketch);
}

}  // namespace

FutureRoom::FutureRoom(const Node& node, Seconds now)
    : time_(now), room_(node.room.free()) {
  ends_.reserve(node.allocations.size() + node.incoming.size());
  for (const Allocation* one : node.allocations)
    ends_.emplace_back(ExpectationOf(one->run_time).EndAfter(now), one);
  for (const Allocation* ask : node.incoming)
    ends_.emplace_back(now + ask->run_time.expected, ask);
  std::ranges::sort(ends_, std::greater(),
                    [](const auto& end) { return end.first; });
}

bool FutureRoom::Advance() {
  if (ends_.empty()) return false;
  time_ = ends_.back().first;
  for (; !ends_.empty() && ends_.back().first == time_; ends_.pop_back())
    room_.Add(ends_.back().second->size(), ends_.back().second->devices);
  return true;
}

std::optional<DeviceSet> FutureRoom::Take(const Resource& size) {
  while (!room_.Fits(size)) {
    if (!Advance()) return std::nullopt;
  }
  const DeviceSet devices = room_.Choose(size);
  room_.Add(size, devices, -1);
  return devices;
}

Seconds FutureRoom::AwaitRoom(const Room& wanted) {
  while (!room_.Holds(wanted)) {
    if (!Advance()) return kForever;
  }
  return time_;
}

void Envelope::AddStep(Seconds time, const Sketch& room) {
  if (size_ > 0 && rooms_[size_ - 1] == room) return;
  if (size_ == 0 || times_[size_ - 1] != time) ++size_;
  times_[size_ - 1] = time;
  rooms_[size_ - 1] = room;
  if (size_ <= kSteps) return;
  // Bring forward the step that errs least by it. The first is the present.
  size_t nearest = 2;
  for (size_t i = 3; i < size_; ++i) {
    if (times_[i] - times_[i - 1] < times_[nearest] - times_[nearest - 1])
      nearest = i;
  }
  std::shift_left(times_.begin() + nearest, times_.end(), 1);
  std::shift_left(rooms_.begin() + nearest - 1, rooms_.end(), 1);
  --size_;
  times_[size_] = 0;
  rooms_[size_] = {};
}

Seconds Envelope::EarliestFor(const Sketch& size) const {
  for (size_t i = 0; i < size_; ++i) {
    if (size.FitsIn(rooms_[i])) return times_[i];
  }
  return kForever;
}

void Envelope::Merge(const Envelope& other) {
  Envelope merged;
  merged.covered = covered | other.covered;
  Sketch room;
  for (size_t i = 0, j = 0; i < size_ || j < other.size_;) {
    const bool own =
        j == other.size_ || (i < size_ && times_[i] <= other.times_[j]);
    const Envelope& from = own ? *this : other;
    const size_t step = own ? i++ : j++;
    room.RaiseTo(from.rooms_[step]);
    merged.AddStep(from.times_[step], room);
  }
  *this = merged;
}

// Best first: a subtree is opened only when no known slot comes before its
// bound.
class NodeOutlook::SlotSearch {
 public:
  SlotSearch(NodeOutlook& outlook, Shape& shape, const Domain* domain,
             Seconds now, Taken taken)
      : outlook_(outlook), shape_(shape), now_(now), taken_(taken) {
    if (domain != nullptr) {
      for (Node* node : NodesIn(*domain)) {
        if (node->schedulable) Examine(*node);
      }
      return;
    }
    outlook.Update(now);
    AddSubtree(outlook.tree_.root(), nullptr);
  }

  std::optional<Slot> Next() {
    while (!items_.empty()) {
      Item item = items_.top();
      items_.pop();
      if (item.subtree != nullptr) {
        Open(*item.subtree, item.node);
      } else if (item.room == nullptr) {
        Examine(*item.node);
      } else {
        AddNextSlot(*item.node, *item.room);
        return Slot{item.time, {item.node, item.devices}};
      }
    }
    return std::nullopt;
  }

 private:
  // A subtree, whose ids all follow that of `node` if there is one; or a node
  // that has yet to be examined; or a slot, with its node's `room`.
  struct Item {
    Seconds time = 0;
    Node* node = nullptr;
    const Entry* subtree = nullptr;
    FutureRoom* room = nullptr;
    DeviceSet devices = 0;
  };
  struct Later {
    bool operator()(const Item& a, const Item& b) const {
      if (a.time != b.time) return a.time > b.time;
      if (a.node == b.node) return a.subtree != nullptr && b.subtree == nullptr;
      return b.node == nullptr ||
             (a.node != nullptr && HasSmallerId(*b.node, *a.node));
    }
  };

  void Add(Item item) {
    item.time = std::max(item.time, now_);
    if (item.time != kForever) items_.push(item);
  }
  void AddSubtree(const Entry* top, Node* after) {
    if (top != nullptr) Add({EarliestIn(top->hook.below, shape_), after, top});
  }
  void AddNextSlot(Node& node, FutureRoom& room) {
    if (const std::optional<DeviceSet> devices = room.Take(shape_.size))
      Add({.time = room.time(),
           .node = &node,
           .room = &room,
           .devices = *devices});
  }

  void Open(const Entry& top, Node* after) {
    if (top.first_end <= now_) outlook_.MarkStale(top.node->number);
    AddSubtree(top.hook.left, after);
    Add({EarliestIn(top.hook.own, shape_), top.node});
    AddSubtree(top.hook.right, top.node);
  }

  void Examine(Node& node) {
    if (!Covers(node, shape_)) {
      ++shape_.waste;
    } else if (const Room* taken = taken_(node)) {
      FutureRoom& room = rooms_.emplace_back(node, now_);
      room.SetAside(*taken);
      AddNextSlot(node, room);
    }
  }

  NodeOutlook& outlook_;
  Shape& shape_;
  Seconds now_;
  Taken taken_;
  std::priority_queue<Item, std::vector<Item>, Later> items_;
  std::deque<FutureRoom> rooms_;
};

void NodeOutlook::ForEachSlot(Shape& shape, const Domain* domain, Seconds now,
                              Taken taken,
                              absl::FunctionRef<bool(Slot)> visit) {
  SlotSearch search(*this, shape, domain, now, taken);
  while (const std::optional<Slot> slot = search.Next()) {
    if (!visit(*slot)) return;
  }
}

void NodeOutlook::ForEachCovering(Shape& shape, Seconds now,
                                  absl::FunctionRef<bool(Node&)> visit) {
  if (!knows_capacities_ || bits_version_ != shapes_.bits_version())
    Update(now);
  tree_.AllWhere(
      [&](const Envelope& envelope) {
        return EarliestIn(envelope, shape) != kForever;
      },
      [&](const Entry& entry) {
        if (Covers(*entry.node, shape)) return visit(*entry.node);
        ++shape.waste;
        return true;
      });
}

void NodeOutlook::On(NodeRemoved change) {
  const uint32_t number = change.node.number;
  if (number >= entries_.size() || entries_[number] == nullptr) return;
  if (entries_[number]->hook.linked()) tree_.Erase(*entries_[number]);
  entries_[number].reset();
}

void NodeOutlook::MarkStale(uint32_t number) {
  if (number >= is_stale_.size()) is_stale_.resize(number + 1);
  if (is_stale_[number]) return;
  is_stale_[number] = true;
  stale_.push_back(number);
}

void NodeOutlook::Update(Seconds now) {
  if (!std::exchange(in_use_, true)) {
    for (const auto& entry : nodes_) MarkStale(entry.second->number);
  }
  if (bits_version_ != shapes_.bits_version()) {
    bits_version_ = shapes_.bits_version();
    tree_.ChangeAll([&](Entry& entry) {
      entry.hook.own.covered = node_index_.CoveredShapes(*entry.node);
    });
  }
  entries_.resize(is_stale_.size());
  for (const uint32_t number : stale_) {
    is_stale_[number] = false;
    if (Node* node = node_index_.NodeNumbered(number)) Refresh(*node, now);
  }
  stale_.clear();
  knows_capacities_ = true;
}

void NodeOutlook::Refresh(Node& node, Seconds now) {
  std::unique_ptr<Entry>& entry = entries_[node.number];
  if (entry == nullptr) entry = std::make_unique<Entry>();
  entry->node = &node;
  if (!node.schedulable) {
    if (entry->hook.linked()) tree_.Erase(*entry);
    return;
  }
  Envelope envelope;
  envelope.covered = node_index_.CoveredShapes(node);
  FutureRoom future(node, now);
  envelope.AddStep(0, Sketch(future.room().Largest()));
  entry->first_end = kForever;
  while (future.Advance()) {
    entry->first_end = std::min(entry->first_end, future.time());
    envelope.AddStep(future.time(), Sketch(future.room().Largest()));
  }
  tree_.Put(*entry, envelope, [](const Entry& a, const Entry& b) {
    return HasSmallerId(*a.node, *b.node);
  });
}

}  // namespace berth
