#include "si-proto/notices.h"

#include <algorithm>
#include <string>
#include <utility>

namespace berth {
namespace {

void AddRefusal(v1::Answer& answer, int index, absl::string_view reason) {
  constexpr size_t kReasonBytes = 1024;
  v1::Refusal& refusal = *answer.add_refusals();
  refusal.set_index(static_cast<uint32_t>(index));
  if (answer.refusals_size() > 1) return;
  // A string that is not UTF-8 would make the whole request unreadable.
  std::string text(reason.substr(0, kReasonBytes));
  std::ranges::replace_if(text, [](char c) { return (c & 0x80) != 0; }, '?');
  refusal.set_reason(std::move(text));
}

// Returns whether the member passed.
bool AskAbout(const v1::Proposal& proposal, int index,
              ResourceManagerCallback& callback, v1::Answer& answer) {
  const si::v1::Allocation& member = proposal.members(index);
  si::v1::PredicatesArgs args;
  args.set_applicationid(member.applicationid());
  args.set_allocationkey(member.allocationkey());
  args.set_nodeid(member.nodeid());
  args.set_allocate(true);
  const absl::Status verdict = callback.Predicates(args);
  if (!verdict.ok()) AddRefusal(answer, index, verdict.message());
  return verdict.ok();
}

// The response only borrows the member, and is only read.
void DeliverMember(const si::v1::Allocation& member,
                   ResourceManagerCallback& callback) {
  si::v1::AllocationResponse response;
  response.mutable_new_()->UnsafeArenaAddAllocated(
      const_cast<si::v1::Allocation*>(&member));
  callback.UpdateAllocation(response);
  response.mutable_new_()->UnsafeArenaReleaseLast();
}

void Consider(const v1::Proposal& proposal, ResourceManagerCallback& callback,
              absl::FunctionRef<void(v1::Answer&)> send) {
  v1::Answer answer;
  answer.set_id(proposal.id());
  const int members = proposal.members_size();
  for (int i = 0; i < members; ++i) AskAbout(proposal, i, callback, answer);
  if (!answer.refusals().empty()) return send(answer);
  if (members == 1) {
    send(answer);
    return DeliverMember(proposal.members(0), callback);
  }

  // A member that is delivered may rule out a later one.
  for (int i = 0; i < members; ++i) {
    if (i == 0 || AskAbout(proposal, i, callback, answer))
      DeliverMember(proposal.members(i), callback);
  }
  answer.set_partly_delivered(!answer.refusals().empty());
  send(answer);
}

void Consider(const v1::Question& question, ResourceManagerCallback& callback,
              absl::FunctionRef<void(v1::Answer&)> send) {
  v1::Answer answer;
  answer.set_id(question.id());
  for (int i = 0; i < question.checks_size(); ++i) {
    const v1::Check& check = question.checks(i);
    if (check.has_preemption()) {
      const auto response = callback.PreemptionPredicates(check.preemption());
      answer.add_last_victims(response.index());
      if (!response.success())
        AddRefusal(answer, i, "preempting there would not help");
    } else if (const absl::Status verdict =
                   callback.Predicates(check.predicates());
               !verdict.ok()) {
      AddRefusal(answer, i, verdict.message());
    }
  }
  send(answer);
}

}  // namespace

void CallBack(const v1::Notice& notice, ResourceManagerCallback& callback,
              absl::FunctionRef<void(v1::Answer&)> answer) {
  switch (notice.kind_case()) {
    case v1::Notice::kAllocations:
      return callback.UpdateAllocation(notice.allocations());
    case v1::Notice::kApplications:
      return callback.UpdateApplication(notice.applications());
    case v1::Notice::kNodes:
      return callback.UpdateNode(notice.nodes());
    case v1::Notice::kProposal:
      return Consider(notice.proposal(), callback, answer);
    case v1::Notice::kQuestion:
      return Consider(notice.question(), callback, answer);
    case v1::Notice::kUnschedulable:
      return callback.UpdateContainerSchedulingState(notice.unschedulable());
    case v1::Notice::kEvents:
      return callback.SendEvent(notice.events().records());
    case v1::Notice::kOpened:
    case v1::Notice::kConfigured:
    case v1::Notice::KIND_NOT_SET:
      return;
  }
}

}  // namespace berth
