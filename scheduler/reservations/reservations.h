#ifndef BERTH_SCHEDULER_RESERVATIONS_RESERVATIONS_H_
#define BERTH_SCHEDULER_RESERVATIONS_RESERVATIONS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/time.h"
#include "scheduler/reservations/reservation.h"

namespace berth {

struct Account;
struct Allocation;
struct Application;
struct Partition;
struct Queue;

// A partition's reservations: it makes and ends them, and finds those whose
// time or quota has run out. It chooses no nodes.
class Reservations {
 public:
  explicit Reservations(Partition& partition) : partition_(partition) {}

  // For `ask`, or for its whole gang, in place of what it holds. With
  // `waits_until`, it has preempted.
  void Make(Allocation& ask, Ground ground, std::vector<Node*> nodes,
            std::optional<absl::Time> waits_until = std::nullopt);
  void End(Reservation& reservation);

  // Ends those on `node` that are not for a required node.
  void ClearForPinned(Node& node);
  // After the node changed: ends those that it can no longer serve.
  void Review(Node& node);
  // After the node gained room.
  void RouseHolders(const Node& node);

  // After the limit came to allow less.
  void NoteTighter(Queue& queue);
  void NoteTighter(Account& account);
  // The first asks of the holders that have left their quota and wait for no
  // victims, in order of arrival. End them all before asking again.
  std::vector<Allocation*> TakeOutOfQuota();
  // Call this with -1 before accounts are opened anew, and with 1 after.
  void ListAll(int sign);

  // Ends the waits for victims that are over by `now`.
  void EndWaits(absl::Time now);
  bool any_waits() const { return !waits_.empty(); }
  // InfiniteFuture() if there is none.
  absl::Time NextDeadline() const;

  // Whether a gang holds reservations that it has not preempted for.
  bool gang_holds() const { return gang_ != nullptr; }
  size_t size() const { return all_.size(); }

 private:
  // `sign` is 1 to enter the reservation and -1 to strike it.
  void Enter(Reservation& reservation, int sign);
  void List(Reservation& reservation, int sign);

  Partition& partition_;
  uint64_t made_ = 0;
  absl::flat_hash_map<uint64_t, std::unique_ptr<Reservation>> all_;
  absl::btree_map<std::pair<absl::Time, uint64_t>, Reservation*> waits_;
  Reservation* gang_ = nullptr;
  // Each of these has holders, which keep it alive.
  absl::flat_hash_set<Queue*> tighter_queues_;
  absl::flat_hash_set<Account*> tighter_accounts_;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_RESERVATIONS_RESERVATIONS_H_
