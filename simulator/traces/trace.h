#ifndef BERTH_SIMULATOR_TRACES_TRACE_H_
#define BERTH_SIMULATOR_TRACES_TRACE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "simulator/node_sizes.h"
#include "simulator/traces/row.h"
#include "simulator/traces/sightings.h"
#include "simulator/traces/text_file.h"
#include "simulator/workload.h"

namespace berth {

// Why a row is no job.
enum class Skip { kNeverRan, kPartOfJob, kUnknownSize, kRepeated };

// "never ran".
const char* SkipName(Skip skip);

struct Trace {
  std::vector<std::string> files;
  // File after file, each in its own order.
  std::vector<Job> jobs;
  // How many rows are no jobs.
  absl::btree_map<Skip, int64_t> skipped;
  // Whether the times of all files are dates.
  bool dated = true;
  // How much of kGpu one whole GPU is.
  int64_t units_per_gpu = 1;
};

struct TraceOptions {
  NodeSizes nodes;
  // How much of kGpu one whole GPU is.
  int64_t units_per_gpu = 1;
  // A column, `file`, or empty.
  std::string queue_by;
};

// Collects the jobs that the readers of all formats find. What is wrong with a
// job is reported through its row.
class TraceBuilder {
 public:
  // Refers to `notes`.
  TraceBuilder(TraceOptions options, Notes& notes)
      : options_(std::move(options)), notes_(notes) {}

  const TraceOptions& options() const { return options_; }
  Notes& notes() { return notes_; }

  // These enclose the rows of each file. The first fails if the header lacks
  // the column for queues, and the second if no row was a job.
  absl::Status BeginFile(Header& header);
  absl::Status EndFile(const Header& header);

  // Returns the shape of `count` tasks of `size`. `column` is blamed if they
  // are too many.
  std::shared_ptr<const JobShape> Loose(Row& row, absl::string_view column,
                                        const NamedResource& size,
                                        int64_t count,
                                        const std::string& selector = "");
  std::shared_ptr<const JobShape> Gang(Row& row, absl::string_view column,
                                       const NamedResource& size, int64_t count,
                                       const std::string& selector = "");
  // As NodeSizes::Pack() and SplitEvenly() would have it.
  std::shared_ptr<const JobShape> Packed(Row& row, absl::string_view column,
                                         const NamedResource& unit,
                                         int64_t count);
  std::shared_ptr<const JobShape> Split(Row& row, absl::string_view column,
                                        const NamedResource& total,
                                        int64_t count);

  // The cell as a name that the scheduler takes: 12 becomes `user12`.
  static std::string UserIn(Row& row, absl::string_view column);
  // Whether to count the memory of a format that always has it. If no node has
  // any, that would leave every job unschedulable, and the notes will say so.
  bool CountsMemory();

  // The queue is that of the row's column `queue`; or else what `queue_by`
  // gives; or else the cell of `queue_column`, if that is not empty.
  void Add(Row& row, Job job, JobOwner owner,
           absl::string_view queue_column = "");
  void Skipped(Skip why) { ++skipped_[why]; }
  // If an earlier row, of any file, is of the same job, brings its run time up
  // to date and counts this row as skipped. Otherwise Add() must follow.
  bool IsRepeat(const Sighting& sighting);

  std::vector<Job>& jobs() { return trace_.jobs; }
  Trace Finish() &&;

 private:
  enum class Layout { kLoose, kGang, kPacked, kSplit };

  // Calls `make` only if no shape is kept for the other arguments.
  std::shared_ptr<const JobShape> Shared(Layout layout,
                                         const NamedResource& size,
                                         int64_t count,
                                         const std::string& selector,
                                         absl::FunctionRef<JobShape()> make);
  void ChooseQueue(Row& row, absl::string_view queue_column, JobOwner& owner);
  std::string QueueNamed(Row& row, absl::string_view column,
                         const std::string& text);

  const TraceOptions options_;
  Notes& notes_;
  Trace trace_;
  int64_t parts_ = 0;
  absl::flat_hash_map<std::string, std::shared_ptr<const JobShape>> shapes_;
  absl::flat_hash_map<std::string, std::shared_ptr<const JobOwner>> owners_;
  // What each queue's name was made from.
  absl::flat_hash_map<std::string, std::string> queue_sources_;
  bool any_dated_ = false;
  Sightings sightings_;

  // Of the file being read.
  size_t first_job_ = 0;
  std::string queue_column_;
  std::string file_queue_;
  absl::btree_map<Skip, int64_t> skipped_;
  bool dropped_memory_ = false;
  bool noted_queue_ = false;
  int64_t kept_queues_ = 0;
};

}  // namespace berth

#endif  // BERTH_SIMULATOR_TRACES_TRACE_H_
