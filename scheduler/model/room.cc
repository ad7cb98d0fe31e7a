#include "scheduler/model/room.h"

#include <algorithm>
#include <functional>
#include <tuple>

namespace berth {
namespace {

constexpr int kMostWrongTurns = 500;

// What one of several sizes takes of one device.
struct DeviceShare {
  int64_t amount = 0;
  size_t owner = 0;
  size_t device = 0;
};

// Gives each share a device that has it `free`, by backtracking. Equal shares,
// and devices with equal room, are never told apart.
bool AssignShares(std::vector<DeviceShare>& shares, absl::Span<int64_t> free,
                  int64_t& effort) {
  std::ranges::stable_sort(shares, std::greater(), &DeviceShare::amount);
  size_t next = 0;
  int wrong_turns = 0;
  for (size_t at = 0; at < shares.size(); ++effort) {
    const int64_t amount = shares[at].amount;
    const size_t first =
        at > 0 && shares[at - 1].amount == amount ? shares[at - 1].device : 0;
    const auto is_worth_trying = [&](size_t device) {
      return free[device] >= amount &&
             std::count(&free[first], &free[device], free[device]) == 0;
    };
    size_t device = std::max(first, next);
    while (device < free.size() && !is_worth_trying(device)) ++device;
    if (device < free.size()) {
      free[device] -= amount;
      shares[at++].device = device;
      next = 0;
      continue;
    }
    if (at == 0 || ++wrong_turns > kMostWrongTurns) return false;
    const DeviceShare& last = shares[--at];
    free[last.device] += last.amount;
    next = last.device + 1;
  }
  return true;
}

}  // namespace

int64_t HowMany(const Resource& size, const Resource& amounts, int64_t most) {
  for (const auto& [type, amount] : size)
    most = std::min(most, std::max<int64_t>(amounts.Get(type), 0) / amount);
  return most;
}

Room::Room(const DeviceLayout& layout, Resource amounts)
    : amounts_(std::move(amounts)), banks_(layout) {
  for (const DeviceBank& bank : layout) devices_.resize(bank.end(), bank.each);
}

void Room::AddShares(const Resource& size, DeviceSet on, int64_t times) {
  for (const DeviceBank& bank : banks_) {
    for (size_t device = bank.first; device < bank.end(); ++device) {
      if (Has(on, device)) devices_[device] += times * bank.ShareOf(size);
    }
  }
}

void Room::Add(const Room& other, int sign) {
  amounts_.Add(other.amounts_, sign);
  for (size_t device = 0; device < other.devices_.size(); ++device)
    devices_[device] += sign * other.devices_[device];
}

Room Room::Positive() const {
  Room positive = *this;
  positive.amounts_ = amounts_.Positive();
  for (int64_t& amount : positive.devices_)
    amount = std::max<int64_t>(amount, 0);
  return positive;
}

// What goes from a device also goes from its type's amount. So the amounts
// alone show whether anything is kept.
Room Room::Without(const Room& kept) const {
  Room left = Positive();
  Resource gone = kept.amounts_;
  for (const DeviceBank& bank : banks_) {
    int64_t sum = 0;
    for (size_t device = bank.first; device < bank.end(); ++device) {
      const int64_t part =
          std::min(left.devices_[device], kept.devices_[device]);
      left.devices_[device] -= part;
      sum += part;
    }
    if (sum > gone.Get(bank.type)) gone.Set(bank.type, sum);
  }
  left.amounts_.Subtract(gone);
  left.amounts_ = left.amounts_.Positive();
  return left;
}

bool Room::Holds(const Room& wanted) const {
  for (size_t device = 0; device < devices_.size(); ++device) {
    if (wanted.devices_[device] > std::max<int64_t>(devices_[device], 0))
      return false;
  }
  return wanted.amounts_.FitsIn(amounts_);
}

Resource Room::Largest() const {
  Resource largest = amounts_;
  for (const DeviceBank& bank : banks_) {
    int64_t whole = 0;
    int64_t part = 0;
    for (const int64_t free : devices().subspan(bank.first, bank.count)) {
      whole += free >= bank.each ? bank.each : 0;
      part = std::max(part, free);
    }
    largest.Set(bank.type, std::min(Get(bank.type), whole > 0 ? whole : part));
  }
  return largest;
}

int64_t Room::HowMany(const Resource& size, int64_t most) const {
  for (const DeviceBank& bank : banks_) {
    const auto count = static_cast<int64_t>(bank.CountFor(size));
    if (count == 0) continue;
    int64_t shares = 0;
    for (const int64_t free : devices().subspan(bank.first, bank.count))
      shares += std::max<int64_t>(free, 0) / bank.ShareOf(size);
    most = std::min(most, shares / count);
  }
  return berth::HowMany(size, amounts_, most);
}

DeviceSet Room::Choose(const Resource& size, DeviceSet preferred) const {
  DeviceSet chosen = 0;
  for (const DeviceBank& bank : banks_) {
    const int64_t share = bank.ShareOf(size);
    const auto rank = [&](size_t device) {
      const int64_t free = devices_[device];
      return std::tuple(Has(chosen, device), free < share,
                        !Has(preferred, device), free < share ? -free : free);
    };
    for (size_t left = bank.CountFor(size); left > 0; --left) {
      size_t best = bank.first;
      for (size_t device = best + 1; device < bank.end(); ++device) {
        if (rank(device) < rank(best)) best = device;
      }
      chosen |= DeviceSet{1} << best;
    }
  }
  return chosen;
}

std::optional<std::vector<DeviceSet>> Room::ChooseForAll(
    absl::Span<const Resource* const> sizes, int64_t& effort) const {
  std::vector<DeviceSet> chosen(sizes.size());
  std::vector<int64_t> free = devices_;
  for (const DeviceBank& bank : banks_) {
    std::vector<DeviceShare> shares;
    for (size_t owner = 0; owner < sizes.size(); ++owner) {
      shares.insert(shares.end(), bank.CountFor(*sizes[owner]),
                    {.amount = bank.ShareOf(*sizes[owner]), .owner = owner});
    }
    if (!AssignShares(shares, {&free[bank.first], bank.count}, effort))
      return std::nullopt;
    for (const DeviceShare& share : shares)
      chosen[share.owner] |= DeviceSet{1} << (bank.first + share.device);
  }
  return chosen;
}

}  // namespace berth
