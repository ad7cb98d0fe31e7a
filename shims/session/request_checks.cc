#include "shims/session/request_checks.h"

#include <google/protobuf/stubs/common.h>

#include <algorithm>
#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"

namespace berth::client {
namespace {

// The server's limits, less room for the envelope .
constexpr size_t kSendableBytes = (size_t{64} << 20) - (size_t{64} << 10);
constexpr size_t kSendableEntries = 2'000'000 - 1;

// Visits every string. Reflection would cost more than all else that a request
// takes.
class Survey {
 public:
  template <typename... Fields>
  void Visit(const Fields&... fields) {
    (One(fields), ...);
  }

  absl::Status Verdict(const google::protobuf::MessageLite& request) const {
    if (!utf8_)
      return absl::InvalidArgumentError("a string in the request is not UTF-8");
    if (entries_ > kSendableEntries) {
      return absl::InvalidArgumentError(
          absl::StrCat("a request of ", entries_,
                       " entries reaches the limit of 2,000,000; split it"));
    }
    const size_t size = request.ByteSizeLong();
    if (size <= kSendableBytes) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat(
        "a request of ", size, " bytes reaches the limit of 64 MiB; split it"));
  }

 private:
  void One(const std::string& text) {
    utf8_ &=
        std::ranges::all_of(text, [](char c) { return (c & 0x80) == 0; }) ||
        google::protobuf::internal::IsStructurallyValidUTF8(text);
  }
  void One(const google::protobuf::Map<std::string, std::string>& tags) {
    for (const auto& tag : tags) Visit(tag.first, tag.second);
  }
  void One(const si::v1::Resource& resource) {
    for (const auto& amount : resource.resources()) One(amount.first);
  }
  template <typename Entry>
  void One(const google::protobuf::RepeatedPtrField<Entry>& list) {
    entries_ += list.size();
    for (const Entry& entry : list) One(entry);
  }
  void One(const si::v1::Allocation& e) {
    Visit(e.allocationkey(), e.allocationtags(), e.uuid(), e.resourceperalloc(),
          e.nodeid(), e.applicationid(), e.partitionname(), e.taskgroupname(),
          e.allocationid());
  }
  void One(const si::v1::AllocationAsk& e) {
    Visit(e.allocationkey(), e.applicationid(), e.partitionname(),
          e.resourceask(), e.tags(), e.taskgroupname());
  }
  void One(const si::v1::AllocationRelease& e) {
    Visit(e.partitionname(), e.applicationid(), e.uuid(), e.message(),
          e.allocationkey(), e.allocationid());
  }
  void One(const si::v1::AllocationAskRelease& e) {
    Visit(e.partitionname(), e.applicationid(), e.allocationkey(), e.message());
  }
  void One(const si::v1::AddApplicationRequest& e) {
    Visit(e.applicationid(), e.queuename(), e.partitionname(), e.ugi().user(),
          e.tags(), e.placeholderask(), e.gangschedulingstyle());
    for (const std::string& group : e.ugi().groups()) One(group);
  }
  void One(const si::v1::RemoveApplicationRequest& e) {
    Visit(e.applicationid(), e.partitionname());
  }
  void One(const si::v1::NodeInfo& e) {
    Visit(e.nodeid(), e.attributes(), e.schedulableresource(),
          e.occupiedresource(), e.existingallocations());
  }

  bool utf8_ = true;
  size_t entries_ = 0;
};

template <typename... Fields>
absl::Status CheckFields(const google::protobuf::MessageLite& request,
                         const Fields&... fields) {
  Survey survey;
  survey.Visit(fields...);
  return survey.Verdict(request);
}

}  // namespace

absl::Status CheckSendable(const si::v1::AllocationRequest& request) {
  return CheckFields(request, request.allocations(), request.asks(),
                     request.releases().allocationstorelease(),
                     request.releases().allocationaskstorelease());
}

absl::Status CheckSendable(const si::v1::ApplicationRequest& request) {
  return CheckFields(request, request.new_(), request.remove());
}

absl::Status CheckSendable(const si::v1::NodeRequest& request) {
  return CheckFields(request, request.nodes());
}

absl::Status CheckSendable(const si::v1::UpdateConfigurationRequest& request) {
  return CheckFields(request, request.policygroup(), request.config(),
                     request.extraconfig());
}

absl::Status CheckSendable(
    const si::v1::RegisterResourceManagerRequest& request) {
  return CheckFields(request, request.rmid(), request.version(),
                     request.policygroup(), request.buildinfo(),
                     request.config(), request.extraconfig());
}

}  // namespace berth::client
