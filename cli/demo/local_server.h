#ifndef BERTH_CLI_DEMO_LOCAL_SERVER_H_
#define BERTH_CLI_DEMO_LOCAL_SERVER_H_

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/demo/child_process.h"

namespace berth {

// A new directory under $TMPDIR, which the destructor removes with all in it.
class TemporaryDirectory {
 public:
  static absl::StatusOr<std::unique_ptr<TemporaryDirectory>> Make();
  ~TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::filesystem::path& path() const { return path_; }
  // Keeps the destructor from removing it.
  void Release() { released_ = true; }

 private:
  explicit TemporaryDirectory(std::filesystem::path path)
      : path_(std::move(path)) {}

  std::filesystem::path path_;
  bool released_ = false;
};

struct LocalServerOptions {
  std::string grpc = "127.0.0.1:0";
  std::string http = "127.0.0.1:0";
  // Further ones for `berth serve`.
  std::vector<std::string> arguments;
  IfOrphaned if_orphaned = IfOrphaned::kDies;
};

// A running `berth serve`. Destroying `process` is a kill -9.
struct LocalServer {
  std::unique_ptr<ChildProcess> process;
  // HOST:PORT.
  std::string grpc;
  std::string http;
};

// Returns once it listens. Its data and its log go in `directory`.
absl::StatusOr<LocalServer> StartLocalServer(
    const std::filesystem::path& program,
    const std::filesystem::path& directory,
    const LocalServerOptions& options = {});

}  // namespace berth

#endif  // BERTH_CLI_DEMO_LOCAL_SERVER_H_
