#include "cli/demo/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>

#include "absl/strings/str_cat.h"

namespace berth {
namespace {

// As in a shell.
constexpr int kCannotRun = 127;
constexpr int kSignalBase = 128;

// Other threads may have held locks at the fork, so only system calls are safe.
[[noreturn]] void BecomeChild(char* const* arguments, int output, pid_t parent,
                              IfOrphaned if_orphaned) {
  setsid();
  // A shell starts background jobs with this ignored, which is inherited.
  std::signal(SIGINT, SIG_DFL);
  if (if_orphaned == IfOrphaned::kDies) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(kCannotRun);
  }
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  // Whoever reads a pipe of the parent's must not wait for the child to end.
  close_range(STDERR_FILENO + 1, ~0U, 0);
  execv(arguments[0], arguments);
  _exit(kCannotRun);
}

}  // namespace

absl::StatusOr<std::unique_ptr<ChildProcess>> ChildProcess::Start(
    std::vector<std::string> command, std::filesystem::path output,
    IfOrphaned if_orphaned) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  const int file =
      open(output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  if (file < 0) {
    return absl::UnavailableError(absl::StrCat("cannot write ", output.string(),
                                               ": ", std::strerror(errno)));
  }
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid == 0) BecomeChild(arguments.data(), file, parent, if_orphaned);
  const int cause = errno;
  close(file);
  if (pid < 0) {
    return absl::UnavailableError(
        absl::StrCat("cannot start ", command[0], ": ", std::strerror(cause)));
  }
  return std::unique_ptr<ChildProcess>(
      new ChildProcess(pid, std::move(output)));
}

ChildProcess::~ChildProcess() {
  if (released_ || exit_status_.has_value()) return;
  kill(pid_, SIGKILL);
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::string ChildProcess::ReadOutput() const {
  std::ostringstream text;
  text << std::ifstream(output_).rdbuf();
  return text.str();
}

std::optional<int> ChildProcess::ExitStatus() {
  int status = 0;
  if (!exit_status_.has_value() && waitpid(pid_, &status, WNOHANG) == pid_) {
    exit_status_ = WIFEXITED(status) ? WEXITSTATUS(status)
                                     : kSignalBase + WTERMSIG(status);
  }
  return exit_status_;
}

}  // namespace berth
