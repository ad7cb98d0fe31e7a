#ifndef BERTH_TESTS_REFERENCE_RESERVING_H_
#define BERTH_TESTS_REFERENCE_RESERVING_H_

#include <optional>
#include <vector>

#include "scheduler/books/partition.h"
#include "scheduler/planning/decision.h"
#include "tests/reference/order.h"

namespace berth::reference {

// The rules of planned reservations, for one moment.
class Reserving {
 public:
  // `is_ready` says whether a unit lacks nothing but room: it is complete, and
  // waits for no placeholder.
  Reserving(const Partition& partition, const std::vector<Unit>& walk,
            bool (*is_ready)(const Unit&), absl::Time now);

  // Whether no claim on a limit keeps `unit` from having `size` more.
  bool Allows(const Unit& unit, const Resource& size) const;

  std::optional<Decision> Review() const;
  std::optional<Decision> ProtectOvertaken(
      const Unit& later, const std::vector<Node*>& nodes) const;
  std::optional<Decision> ReserveForFirst() const;

 private:
  bool IsServable(const Unit& unit) const;
  std::vector<const Unit*> Heads() const;
  bool FitsLimitsBeside(const Unit& unit, const Unit& later) const;
  Turn TurnOf(const Unit& unit) const;
  // The holders in that line, by turn.
  std::vector<const Unit*> InLine(std::optional<Limit> line) const;
  std::vector<const Unit*> WithTurnOnNodes() const;
  // What the limit has in use of `type` after the work that ends by `time`.
  int64_t UsedAfter(Limit limit, TypeId type, Seconds time) const;
  bool TakesFrom(const Reservation& claimer, Limit limit,
                 const Resource& size) const;
  bool MustWaitFor(const Unit& unit, Limit limit) const;
  std::optional<Limit> LineOf(const Unit& unit) const;
  const Unit* NextToBook() const;
  Book MakeBooking(const Unit& holder) const;

  const Partition& partition_;
  const std::vector<Unit>& walk_;
  bool (*is_ready_)(const Unit&);
  absl::Time time_;
  Seconds now_;
  // By turn.
  std::vector<const Unit*> holders_;
};

}  // namespace berth::reference

#endif  // BERTH_TESTS_REFERENCE_RESERVING_H_
