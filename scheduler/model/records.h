#ifndef BERTH_SCHEDULER_MODEL_RECORDS_H_
#define BERTH_SCHEDULER_MODEL_RECORDS_H_

// Plain data for those who look at the scheduler, where a layer below the views
// makes or keeps it.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/time/time.h"
#include "scheduler/model/output.h"

namespace berth {

// Which partition it is, and the queues in force for it.
struct PartitionIdentity {
  std::string rm;
  std::string name;
  // `[rm]name`.
  std::string qualified_name;
  std::shared_ptr<const PartitionConfig> config;
};

// Where the placement rules send an application, and why.
struct QueuePlacement {
  // The leaf, in lower case. Absent if the application is to be rejected.
  std::optional<std::string> queue;
  // Whether that leaf does not exist yet.
  bool creates = false;
  // A line for each rule tried, such as `rule 1 (provided): root.x does not
  // exist and the rule does not create`. The last line is what decided.
  std::vector<std::string> steps;
};

// Why an ask waits.
struct Reason {
  // Stable. A string literal.
  const char* code = "";
  std::string message;
  // What would remove this obstacle. Another may stand behind it.
  std::string remedy;
};

// An allocation, or an ask if `node` is empty.
struct AllocationView {
  // Empty for foreign work.
  std::string application;
  std::string key;
  std::string id;
  std::string node;
  Size size;
  // May be null.
  std::shared_ptr<const AskDetails> details;
  AskTraits traits;
  Foreign foreign = Foreign::kNo;
  absl::Time created;
  absl::Time placed_at;
  bool preempted = false;
  bool replaced_placeholder = false;
  // Of an ask: whether it waits for victims.
  bool has_preempted = false;
  // Of an ask: the placements still wanted, and what blocks it now. That is
  // empty if it is about to be placed.
  int32_t remaining = 0;
  std::string obstacle;
};

// What became of the placeholders of one task group.
struct TaskGroupView {
  std::string name;
  // Of the first.
  Size size;
  int64_t count = 0;
  int64_t replaced = 0;
  int64_t timed_out = 0;
};

struct ApplicationView {
  std::string id;
  // The path. For a rejected application, the name that it asked for.
  std::string queue;
  Submitter submitter;
  ApplicationState state = ApplicationState::kNew;
  // Without New. Only the latest hundred or so changes are kept.
  std::vector<StateChange> state_log;
  std::string rejection;
  // What administrators have ordered, in words.
  std::vector<std::string> controls;
  absl::Time submitted;
  std::optional<absl::Time> first_running;
  std::optional<absl::Time> finished;
  // Without placeholders.
  NamedResource allocated;
  NamedResource peak;
  NamedResource pending;
  // Of its best pending ask.
  std::optional<int32_t> priority;
  // Both in order of arrival.
  std::vector<AllocationView> allocations;
  std::vector<AllocationView> asks;
  // The keys of its asks that hold reservations.
  std::vector<std::string> reservations;
  // By name.
  std::vector<TaskGroupView> task_groups;
  // Quantity × whole seconds of what it has released, by instance type: of real
  // allocations, of the victims among those, and of placeholders.
  absl::btree_map<std::string, NamedResource> history;
  absl::btree_map<std::string, NamedResource> preempted_history;
  absl::btree_map<std::string, NamedResource> placeholder_history;
};

}  // namespace berth

#endif  // BERTH_SCHEDULER_MODEL_RECORDS_H_
