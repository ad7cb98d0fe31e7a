#include "scheduler/books/gpu_mixes.h"

#include <bit>
#include <utility>

namespace berth {
namespace {

// How many nodes and shapes one change pays for.
constexpr size_t kLooksPerChange = 4;

}  // namespace

void GpuMixes::Reset() {
  for (const auto& [id, node] : nodes_) Assign(*node, TypeToPack(*node));
  for (auto& [type, entry] : mixes_) Renew(entry);
}

void GpuMixes::Adopt(const Entries& originals) {
  for (const auto& [type, original] : originals) {
    const auto own = mixes_.find(type);
    if (own == mixes_.end()) continue;
    const int64_t nodes = own->second.nodes;
    own->second = original;
    own->second.nodes = nodes;
  }
  for (const auto& [id, node] : nodes_) {
    if (node->mix == nullptr) continue;
    node->mix_selectors = node->mix->SelectorsMatching(*node);
    node_index_.Reorder(*node);
  }
}

void GpuMixes::On(NodeUpdated change) {
  const std::optional<TypeId> type = TypeToPack(change.node);
  const bool is_new = type.has_value() && !mixes_.contains(*type);
  Assign(change.node, type);
  if (!type.has_value()) return;
  if (Entry& entry = mixes_.at(*type); is_new || IsDue(entry)) Renew(entry);
}

void GpuMixes::NoteWork(const Shape& shape) {
  for (auto& [type, entry] : mixes_) {
    if (shape.size.Get(type) > 0 &&
        (std::has_single_bit(++entry.additions) || IsDue(entry)))
      Renew(entry);
  }
}

// The first that has devices, or else the first by name that is like a GPU.
std::optional<TypeId> GpuMixes::TypeToPack(const Node& node) const {
  if (node_index_.sort().policy != NodeSortPolicy::kDefault)
    return std::nullopt;
  if (!node.devices.empty()) return node.devices.front().type;
  for (const TypeId type : types_.by_name()) {
    if (node.capacity->Get(type) > 0 && types_.is_gpu_like(type)) return type;
  }
  return std::nullopt;
}

void GpuMixes::Assign(Node& node, std::optional<TypeId> type) {
  GpuMix* former = std::exchange(node.mix, nullptr);
  if (type.has_value()) {
    Entry& entry = mixes_.try_emplace(*type, *type).first->second;
    ++entry.nodes;
    node.mix = &entry.mix;
    node.mix_selectors = entry.mix.SelectorsMatching(node);
  }
  if (former != nullptr && --mixes_.at(former->type()).nodes == 0)
    mixes_.erase(former->type());
}

bool GpuMixes::IsDue(Entry& entry) const {
  return ++entry.changes * kLooksPerChange >= nodes_.size() + shapes_.size();
}

void GpuMixes::Renew(Entry& entry) {
  entry.changes = 0;
  if (!entry.mix.Renew(shapes_, nodes_)) return;
  for (const auto& [id, node] : nodes_) {
    if (node->mix == &entry.mix) node_index_.Reorder(*node);
  }
}

}  // namespace berth
