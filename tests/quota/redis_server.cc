#include "tests/quota/redis_server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <utility>

#include "absl/strings/match.h"
#include "cli/demo/waiting.h"

namespace berth {
namespace {

// Redis takes port 0 to mean no TCP at all.
int FreePort() {
  sockaddr_in address{.sin_family = AF_INET,
                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool bound = bind(probe, generic, size) == 0 &&
                     getsockname(probe, generic, &size) == 0;
  close(probe);
  if (!bound) throw std::runtime_error("there is no free port");
  return ntohs(address.sin_port);
}

}  // namespace

RedisServer::RedisServer(std::vector<std::string> arguments)
    : directory_(TemporaryDirectory::Make().value()),
      arguments_(std::move(arguments)) {
  std::signal(SIGPIPE, SIG_IGN);
  // Another test may take the port first.
  for (int attempt = 0; attempt < 3; ++attempt) {
    port_ = FreePort();
    if (TryToStart().ok()) return;
  }
  Start();
}

void RedisServer::Start() {
  if (const absl::Status fault = TryToStart(); !fault.ok())
    throw std::runtime_error(fault.ToString());
}

absl::Status RedisServer::TryToStart() {
  std::vector<std::string> command = {
      "/usr/bin/env", "redis-server",        "--bind", "127.0.0.1",
      "--port",       std::to_string(port_), "--save", "",
      "--dir",        directory_->path()};
  command.insert(command.end(), arguments_.begin(), arguments_.end());
  process_ = ChildProcess::Start(command, directory_->path() / "log",
                                 IfOrphaned::kDies)
                 .value();
  return WaitFor("redis-server", [&]() -> absl::StatusOr<bool> {
    if (process_->ExitStatus().has_value())
      return absl::UnavailableError(process_->ReadOutput());
    return absl::StrContains(process_->ReadOutput(), "Ready to accept");
  });
}

RedisReply RedisServer::Call(const RedisCommand& command) const {
  RedisConnection connection(options());
  if (const absl::Status fault = connection.Open(); !fault.ok())
    throw std::runtime_error(fault.ToString());
  return connection.Send({&command, 1}).value().front();
}

void RedisServer::Freeze() const {
  kill(process_->pid(), SIGSTOP);
  waitpid(process_->pid(), nullptr, WUNTRACED);
}

void RedisServer::Thaw() const { kill(process_->pid(), SIGCONT); }

}  // namespace berth
