#include "cli/demo/demo.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "cli/demo/books.h"
#include "cli/demo/live_shim.h"
#include "cli/demo/local_server.h"
#include "cli/demo/shim.h"
#include "cli/demo/waiting.h"
#include "cli/demo/workload.h"

namespace berth {
namespace demo {
namespace {

template <typename... Values>
void Say(const absl::FormatSpec<Values...>& format, const Values&... values) {
  std::cout << absl::StreamFormat(format, values...) << '\n' << std::flush;
}

int64_t Cores(const Books& books, const std::string& queue, const char* field) {
  const auto entry = books.queues.find(queue);
  if (entry == books.queues.end()) return 0;
  const auto& amounts = entry->second.amounts;
  const auto amount = amounts.find(absl::StrCat(field, ".vcore"));
  return amount == amounts.end() ? 0 : amount->second / 1000;
}

void ShowTeams(const Books& books) {
  Say("\n   %-10s %10s %8s %8s   (cores, from the REST API)", "TEAM",
      "GUARANTEED", "RUNNING", "WAITING");
  for (const Team& team : kTeams) {
    const std::string queue = QueueOf(team.name);
    Say("   %-10s %10d %8d %8d", team.name,
        Cores(books, queue, "guaranteedResource"),
        Cores(books, queue, "allocatedResource"),
        Cores(books, queue, "pendingResource"));
  }
  Say("");
}

bool AllSchedulable(const Books& books) {
  return std::ranges::all_of(books.nodes, [](const auto& node) {
    return node.second.facts.at("schedulable") == "yes";
  });
}

absl::Status AwaitLiveWork(ChildProcess& shim) {
  return WaitFor("the live work to start", [&shim]() -> absl::StatusOr<bool> {
    const bool ended = shim.ExitStatus().has_value();
    const std::string log = shim.ReadOutput();
    if (!ended) return absl::StrContains(log, kLiveShimReady);
    return absl::UnavailableError(
        absl::StrCat("the live work ended: ", absl::StripAsciiWhitespace(log)));
  });
}

class Demo {
 public:
  Demo(std::filesystem::path program, std::filesystem::path directory)
      : program_(std::move(program)), directory_(std::move(directory)) {}

  absl::Status Share() {
    absl::Status status = StartServer(IfOrphaned::kDies);
    if (!status.ok()) return status;
    Say("1. Started berth serve: process %d, gRPC %s, HTTP %s.",
        server_.process->pid(), server_.grpc, server_.http);
    if (status = Connect(); !status.ok()) return status;
    const int64_t wanted = Cores(books_, "root", "allocatedResource") +
                           Cores(books_, "root", "pendingResource");
    Say("2. %d jobs of %d teams ask for %d cores; the %d nodes have %d.\n"
        "   The guarantees decide who gets them:",
        books_.applications.size(), std::size(kTeams), wanted,
        books_.nodes.size(), Cores(books_, "root", "maxResource"));
    ShowTeams(books_);
    return absl::OkStatus();
  }

  absl::Status Recover(IfOrphaned if_orphaned) {
    const Books before = books_;
    Say("3. kill -9 %d. The tasks run on; the scheduler has stored none of "
        "them.",
        server_.process->pid());
    server_ = {};
    absl::Status status = shim_.AwaitLoss();
    if (status.ok()) status = StartServer(if_orphaned);
    if (status.ok()) status = Connect();
    if (!status.ok()) return status;
    Say("4. Started it again as process %d, and replayed %d running tasks:",
        server_.process->pid(), before.allocations.size());
    ShowTeams(books_);
    if (const auto difference = FindDifference(before, books_)) {
      return absl::InternalError(
          absl::StrCat("the books differ after the replay: ", *difference));
    }
    Say("   The books are the same: %d queues, %d nodes, %d applications, %d "
        "allocations.",
        books_.queues.size(), books_.nodes.size(), books_.applications.size(),
        books_.allocations.size());
    return absl::OkStatus();
  }

  absl::Status Lend() {
    const std::string team = std::end(kTeams)[-1].name;
    absl::Status status = shim_.EndJobs(team);
    if (status.ok()) status = UpdateBooks();
    if (!status.ok()) return status;
    Say("5. The jobs of %s end, and the others borrow its cores:", team);
    ShowTeams(books_);
    return absl::OkStatus();
  }

  // The work comes from another process, which ends when the server does.
  absl::Status LeaveRunning() {
    const auto shim =
        ChildProcess::Start({program_, "demo", "--drive", server_.grpc},
                            directory_ / "shim.log", IfOrphaned::kLivesOn);
    if (!shim.ok()) return shim.status();
    if (absl::Status status = AwaitLiveWork(**shim); !status.ok())
      return status;
    (*shim)->Release();
    server_.process->Release();
    const std::string quoted =
        absl::StrReplaceAll(directory_.string(), {{"'", "'\\''"}});
    Say("The server is still running, now with a GPU cluster where jobs keep "
        "arriving.\n\n"
        "  Console:  http://%s/\n"
        "  Commands: berth get apps --server %s\n"
        "  Changes:  berth config apply FILE --server %s --data-dir '%s/data'\n"
        "  gRPC:     %s\n"
        "  Stop it:  kill %d; rm -r '%s'",
        server_.http, server_.http, server_.http, quoted, server_.grpc,
        server_.process->pid(), quoted);
    return absl::OkStatus();
  }

 private:
  absl::Status StartServer(IfOrphaned if_orphaned) {
    auto server =
        StartLocalServer(program_, directory_, {.if_orphaned = if_orphaned});
    if (!server.ok()) return server.status();
    server_ = *std::move(server);
    return absl::OkStatus();
  }

  absl::Status Connect() {
    absl::Status status = shim_.Connect(server_.grpc);
    return status.ok() ? UpdateBooks() : status;
  }

  // Enabling a node has no answer, so only REST can tell when it is done.
  absl::Status UpdateBooks() {
    return WaitFor("the nodes to be enabled", [&]() -> absl::StatusOr<bool> {
      absl::StatusOr<Books> books = ReadBooks(server_.http);
      if (!books.ok()) return books.status();
      books_ = *std::move(books);
      return AllSchedulable(books_);
    });
  }

  const std::filesystem::path program_;
  const std::filesystem::path directory_;
  LocalServer server_;
  Shim shim_{GenerateJobs()};
  Books books_;
};

}  // namespace
}  // namespace demo

absl::Status RunDemo(const DemoOptions& options) {
  std::error_code error;
  const auto program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) {
    return absl::UnavailableError(absl::StrCat(
        "cannot find this program through /proc/self/exe: ", error.message()));
  }
  // Destroyed last, when the server and the directory are gone.
  const DeferredSignals signals;
  const auto directory = TemporaryDirectory::Make();
  if (!directory.ok()) return directory.status();

  demo::Demo demo(program, (*directory)->path());
  absl::Status status = demo.Share();
  if (status.ok()) {
    status =
        demo.Recover(options.keep ? IfOrphaned::kLivesOn : IfOrphaned::kDies);
  }
  if (status.ok()) status = demo.Lend();
  if (!status.ok() || signals.pending()) return status;

  if (options.keep) {
    if (status = demo.LeaveRunning(); !status.ok()) return status;
    (*directory)->Release();
  } else {
    demo::Say(
        "Done. berth demo --keep leaves live work running, with a web "
        "console.");
  }
  return absl::OkStatus();
}

}  // namespace berth
