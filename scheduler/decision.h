#ifndef BERTH_SCHEDULER_DECISION_H_
#define BERTH_SCHEDULER_DECISION_H_

#include <variant>
#include <vector>

#include "scheduler/reservations/reservation.h"

// What the scheduler can decide. The pointers are valid until the partition
// next changes. Where an ask stands for a gang, it is the gang's first
// placeholder, and there is a node for each member.

namespace berth {

struct Allocation;
struct Application;

struct PlaceAsk {
  Allocation* ask;
  Node* node;
  bool operator==(const PlaceAsk&) const = default;
};

struct PlaceGang {
  Allocation* ask;
  std::vector<Node*> nodes;
  bool operator==(const PlaceGang&) const = default;
};

struct StartGangClock {
  Application* application;
  bool operator==(const StartGangClock&) const = default;
};

struct StartReplacement {
  Allocation* ask;
  Allocation* placeholder;
  Node* node;
  bool operator==(const StartReplacement&) const = default;
};

// Placeholders that are too small for a real ask, oldest first.
struct DropPlaceholders {
  std::vector<Allocation*> placeholders;
  bool operator==(const DropPlaceholders&) const = default;
};

struct Reserve {
  Allocation* ask;
  Ground ground;
  std::vector<Node*> nodes;
  bool operator==(const Reserve&) const = default;
};

// Holders that have left their quota, in order of arrival.
struct Unreserve {
  std::vector<Allocation*> asks;
  bool operator==(const Unreserve&) const = default;
};

// There are no victims if those of other asks leave enough.
struct Preempt {
  Allocation* ask;
  std::vector<Node*> nodes;
  std::vector<Allocation*> victims;
  bool operator==(const Preempt&) const = default;
};

// No victim is expected to stop any more, so the asks that wait for some give
// up their nodes.
struct EndWaits {
  bool operator==(const EndWaits&) const = default;
};

using Decision =
    std::variant<PlaceAsk, PlaceGang, StartGangClock, StartReplacement,
                 DropPlaceholders, Reserve, Unreserve, Preempt, EndWaits>;

}  // namespace berth

#endif  // BERTH_SCHEDULER_DECISION_H_
