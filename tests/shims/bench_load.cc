#include "tests/shims/bench_load.h"

#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"

namespace berth {
namespace {

void SetCores(si::v1::Resource& resource, int64_t cores) {
  (*resource.mutable_resources())["vcore"].set_value(cores * 1000);
  (*resource.mutable_resources())["memory"].set_value(cores << 30);
}

}  // namespace

BenchLoad::BenchLoad(int asks_each) {
  registration.set_rmid("bench");
  nodes.set_rmid("bench");
  for (int i = 0; i < kNodes; ++i) {
    si::v1::NodeInfo& node = *nodes.add_nodes();
    node.set_nodeid(absl::StrCat("node-", i));
    node.set_action(si::v1::NodeInfo::CREATE);
    SetCores(*node.mutable_schedulableresource(), 32);
  }
  applications.set_rmid("bench");
  for (int i = 0; i < kApplications; ++i) {
    si::v1::AddApplicationRequest& application = *applications.add_new_();
    application.set_applicationid(absl::StrCat("app-", i));
    application.mutable_ugi()->set_user("alice");
    (*application.mutable_tags())["namespace"] = absl::StrCat("team-", i % 10);
    si::v1::AllocationRequest& request = asks.emplace_back();
    request.set_rmid("bench");
    for (int k = 0; k < asks_each; ++k) {
      si::v1::Allocation& ask = *request.add_allocations();
      ask.set_applicationid(application.applicationid());
      ask.set_allocationkey(absl::StrCat("task-", i, "-", k));
      SetCores(*ask.mutable_resourceperalloc(), 1);
    }
  }
}

absl::StatusOr<BenchServer> BenchServer::Start() {
  auto directory = TemporaryDirectory::Make();
  if (!directory.ok()) return directory.status();
  auto server = StartLocalServer(
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("berth"),
      (*directory)->path());
  if (!server.ok()) return server.status();
  return BenchServer{*std::move(directory), *std::move(server)};
}

}  // namespace berth
