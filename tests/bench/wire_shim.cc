#include "tests/bench/wire_shim.h"

#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/check.h"

namespace berth {
namespace {

constexpr char kRm[] = "bench";

void SetSize(si::v1::Resource& resource, int64_t millicores) {
  (*resource.mutable_resources())["vcore"].set_value(millicores);
  (*resource.mutable_resources())["memory"].set_value((millicores << 32) /
                                                      1000);
}

si::v1::AllocationRequest& Open(Requests& requests) {
  if (requests.empty() || requests.back().allocations_size() == 1000)
    requests.emplace_back().set_rmid(kRm);
  return requests.back();
}

}  // namespace

si::v1::Allocation& AddAsk(Requests& requests, int application,
                           const std::string& key, int64_t millicores) {
  si::v1::Allocation& ask = *Open(requests).add_allocations();
  ask.set_applicationid(absl::StrCat("app-", application));
  ask.set_allocationkey(key);
  SetSize(*ask.mutable_resourceperalloc(), millicores);
  return ask;
}

void AddRelease(Requests& requests, int application, const std::string& key) {
  si::v1::AllocationRelease& release =
      *Open(requests).mutable_releases()->add_allocationstorelease();
  release.set_applicationid(absl::StrCat("app-", application));
  release.set_allocationkey(key);
  release.set_terminationtype(si::v1::STOPPED_BY_RM);
}

WireShim::WireShim(const std::string& address, const std::string& children)
    : stub_(si::v1::Scheduler::NewStub(
          grpc::CreateChannel(address, grpc::InsecureChannelCredentials()))) {
  grpc::ClientContext context;
  si::v1::RegisterResourceManagerRequest request;
  request.set_rmid(kRm);
  request.set_config(
      absl::StrCat("partitions: [{name: default, queues: [{name: root, "
                   "submitacl: '*', queues: [",
                   children, "]}]}]"));
  si::v1::RegisterResourceManagerResponse response;
  BERTH_CHECK(
      stub_->RegisterResourceManager(&context, request, &response).ok());
  allocations_ = stub_->UpdateAllocation(&contexts_[0]);
  applications_ = stub_->UpdateApplication(&contexts_[1]);
  nodes_ = stub_->UpdateNode(&contexts_[2]);
}

void WireShim::AddNodes(int count, int64_t cores) {
  si::v1::NodeRequest request;
  request.set_rmid(kRm);
  for (int i = 0; i < count; ++i) {
    si::v1::NodeInfo& node = *request.add_nodes();
    node.set_nodeid(absl::StrCat("node-", i));
    node.set_action(si::v1::NodeInfo::CREATE);
    SetSize(*node.mutable_schedulableresource(), 1000 * cores);
  }
  BERTH_CHECK(nodes_->Write(request));
  for (si::v1::NodeResponse response; count > 0;
       count -= response.accepted_size())
    BERTH_CHECK(nodes_->Read(&response) && response.rejected().empty());
}

void WireShim::AddApplications(int count, int queues, int in_a_row) {
  si::v1::ApplicationRequest request;
  request.set_rmid(kRm);
  for (int i = 0; i < count; ++i) {
    si::v1::AddApplicationRequest& application = *request.add_new_();
    application.set_applicationid(absl::StrCat("app-", i));
    application.set_queuename(absl::StrCat("root.q", i / in_a_row % queues));
    application.mutable_ugi()->set_user(absl::StrCat("user", i % 100));
    application.mutable_ugi()->add_groups("staff");
  }
  BERTH_CHECK(applications_->Write(request));
  for (si::v1::ApplicationResponse response; count > 0;
       count -= response.accepted_size())
    BERTH_CHECK(applications_->Read(&response) && response.rejected().empty());
}

absl::Duration WireShim::Exchange(const Requests& requests, int answers) {
  const absl::Time start = absl::Now();
  const auto send = [&] {
    for (const si::v1::AllocationRequest& request : requests)
      BERTH_CHECK(allocations_->Write(request));
  };
  std::jthread sender;
  if (requests.size() > 1) {
    sender = std::jthread(send);
  } else {
    send();
  }
  while (answers > 0) {
    google::protobuf::Arena arena;
    auto& response =
        *google::protobuf::Arena::CreateMessage<si::v1::AllocationResponse>(
            &arena);
    BERTH_CHECK(allocations_->Read(&response) &&
                response.rejectedallocations().empty());
    answers -= response.new__size() + response.released_size();
  }
  BERTH_CHECK(answers == 0);
  return absl::Now() - start;
}

}  // namespace berth
