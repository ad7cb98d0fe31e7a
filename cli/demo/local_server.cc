#include "cli/demo/local_server.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <system_error>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "cli/demo/waiting.h"

namespace berth {
namespace {

// Looks for the whole line `listening: grpc HOST:PORT, http HOST:PORT`.
bool FindAddresses(absl::string_view log, LocalServer& server) {
  constexpr absl::string_view kStart = "listening: grpc ";
  const size_t start = log.find(kStart);
  if (start == log.npos) return false;
  log.remove_prefix(start + kStart.size());
  const size_t end = log.find('\n');
  if (end == log.npos) return false;
  const std::pair<std::string, std::string> addresses =
      absl::StrSplit(log.substr(0, end), ", http ");
  std::tie(server.grpc, server.http) = addresses;
  return true;
}

}  // namespace

absl::StatusOr<std::unique_ptr<TemporaryDirectory>> TemporaryDirectory::Make() {
  const char* parent = std::getenv("TMPDIR");
  if (parent == nullptr || *parent == '\0') parent = "/tmp";
  std::string path = absl::StrCat(parent, "/berth-XXXXXX");
  if (mkdtemp(path.data()) == nullptr) {
    return absl::UnavailableError(
        absl::StrCat("cannot make a directory in ", parent, ": ",
                     std::strerror(errno), "; set TMPDIR to a writable one"));
  }
  return std::unique_ptr<TemporaryDirectory>(new TemporaryDirectory(path));
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  if (!released_) std::filesystem::remove_all(path_, ignored);
}

absl::StatusOr<LocalServer> StartLocalServer(
    const std::filesystem::path& program,
    const std::filesystem::path& directory, const LocalServerOptions& options) {
  std::vector<std::string> command = {
      program,  "serve",      "--grpc",     options.grpc,
      "--http", options.http, "--data-dir", directory / "data"};
  command.insert(command.end(), options.arguments.begin(),
                 options.arguments.end());
  auto process = ChildProcess::Start(
      std::move(command), directory / "server.log", options.if_orphaned);
  if (!process.ok()) return process.status();

  LocalServer server{.process = *std::move(process)};
  absl::Status fault =
      WaitFor("the server to listen", [&server]() -> absl::StatusOr<bool> {
        const std::optional<int> status = server.process->ExitStatus();
        const std::string log = server.process->ReadOutput();
        if (!status.has_value()) return FindAddresses(log, server);
        return absl::UnavailableError(
            absl::StrCat("the server ended with status ", *status, ": ",
                         absl::StripAsciiWhitespace(log)));
      });
  if (!fault.ok()) return fault;
  return server;
}

}  // namespace berth
