#ifndef BERTH_CLI_DEMO_CHILD_PROCESS_H_
#define BERTH_CLI_DEMO_CHILD_PROCESS_H_

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace berth {

// What becomes of a child if its parent ends without destroying it.
enum class IfOrphaned { kDies, kLivesOn };

// A program that runs in a session of its own, out of reach of the terminal's
// Ctrl-C, and writes all its output to a file. The destructor kills it.
class ChildProcess {
 public:
  // `command` starts with the program's path. With kDies, the child lives no
  // longer than the calling thread.
  static absl::StatusOr<std::unique_ptr<ChildProcess>> Start(
      std::vector<std::string> command, std::filesystem::path output,
      IfOrphaned if_orphaned);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  pid_t pid() const { return pid_; }
  // So far.
  std::string ReadOutput() const;
  // As a shell reports it: 128 + N after signal N. Absent while it runs.
  std::optional<int> ExitStatus();

  // Keeps the destructor from killing it.
  void Release() { released_ = true; }

 private:
  ChildProcess(pid_t pid, std::filesystem::path output)
      : pid_(pid), output_(std::move(output)) {}

  pid_t pid_;
  std::filesystem::path output_;
  std::optional<int> exit_status_;
  bool released_ = false;
};

}  // namespace berth

#endif  // BERTH_CLI_DEMO_CHILD_PROCESS_H_
