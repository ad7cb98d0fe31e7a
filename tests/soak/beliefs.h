#ifndef BERTH_TESTS_SOAK_BELIEFS_H_
#define BERTH_TESTS_SOAK_BELIEFS_H_

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "si-proto/si.pb.h"

// What a simulated shim acts on: what it has said and heard, whatever may be on
// its way. No check reads this. Its exact books are in books.h.
namespace berth::soak {

inline constexpr std::array<const char*, 3> kTypes = {"vcore", "memory", "gpu"};
using Amounts = std::array<int64_t, kTypes.size()>;

inline void AddTo(Amounts& sum, const Amounts& part, int64_t times = 1) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += part[i] * times;
}

struct Task {
  std::string node;
  Amounts size = {};
  // How the scheduler has asked for it to be stopped.
  si::v1::TerminationType recall = si::v1::UNKNOWN_TERMINATION_TYPE;
  // Whether the shim sits on that while faults last.
  bool stuck = false;
};

// All that is fixed with the first entry for a key.
struct AskTerms {
  bool counted = false;
  bool placeholder = false;
  bool originator = false;
  bool preempts = false;
  bool preemptible = false;
  bool needs_token = false;
  int32_t priority = 0;
  std::string task_group;
  std::map<std::string, std::string> tags;
};

// One key. It stays until nothing about it can be on its way.
struct Work {
  bool empty() const { return pending == 0 && tasks.empty() && echoes.empty(); }

  std::string application;
  std::string key;
  AskTerms terms;
  Amounts size = {};
  int pending = 0;
  // By id, which is empty in the newer dialect.
  std::map<std::string, Task> tasks;
  // The ids of the replays that await their confirmation.
  std::set<std::string> echoes;
};

// It too stays while news of it can be on its way.
struct App {
  si::v1::AddApplicationRequest request;
  bool live = false;
  bool accepted = false;

  std::map<std::string, Work> work;
};

struct Machine {
  bool live = false;
  bool drained = false;
  std::string zone;
  // How many its GPUs are divided among; 0 for none.
  int devices = 0;
  Amounts capacity = {};
  Amounts occupied = {};
  std::map<std::string, Amounts> foreign;
};

struct Beliefs {
  std::string rm;
  std::map<std::string, Machine> nodes;
  std::map<std::string, App> applications;
};

// The first letter of a node's or an application's id tells its partition.
inline const char* PartitionOf(const std::string& id) {
  return id.starts_with('x') ? "extra" : "default";
}

}  // namespace berth::soak

#endif  // BERTH_TESTS_SOAK_BELIEFS_H_
