#ifndef BERTH_SIMULATOR_JOB_ENTRIES_H_
#define BERTH_SIMULATOR_JOB_ENTRIES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "scheduler/model/input.h"
#include "simulator/workload.h"

namespace berth {

// Words jobs as the entries that a shim would send. A job is known by its
// index, so names need not be unique.
class JobEntries {
 public:
  // Refers to `jobs`.
  JobEntries(const std::vector<Job>& jobs, std::string partition)
      : jobs_(jobs), partition_(std::move(partition)) {}

  static std::string IdOf(uint32_t job);
  static uint32_t JobOf(absl::string_view application);

  NewApplication Application(uint32_t job) const;
  RemovedApplication Removal(uint32_t job) const;
  // Of the allocation `id`, or of all that the job has placed if that is empty.
  ReleaseEntry Release(uint32_t job, std::string id,
                       Termination termination) const;

  // Asks for `parts` parts; for a gang, with placeholders. Each `attempt` gets
  // keys of its own.
  void AppendAsks(uint32_t job, int32_t parts, int32_t attempt,
                  std::vector<AllocationEntry>& asks) const;
  // The real asks that take over from a gang's placeholders.
  void AppendMembers(uint32_t job, int32_t attempt,
                     std::vector<AllocationEntry>& asks) const;

 private:
  AllocationEntry Ask(uint32_t job, const Tasks& tasks,
                      absl::string_view suffix, std::string task_group) const;
  void AppendGang(uint32_t job, int32_t attempt, bool placeholders,
                  std::vector<AllocationEntry>& asks) const;

  const std::vector<Job>& jobs_;
  const std::string partition_;
};

}  // namespace berth

#endif  // BERTH_SIMULATOR_JOB_ENTRIES_H_
