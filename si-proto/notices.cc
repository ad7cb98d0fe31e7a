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

// Returns whether it is a yes.
bool Note(const absl::Status& verdict, int index, v1::Answer& answer) {
  if (!verdict.ok()) AddRefusal(answer, index, verdict.message());
  return verdict.ok();
}

template <typename Args>
absl::Status Consult(ProposalBook* book, const Args& args) {
  return book == nullptr ? absl::OkStatus()
                         : book->Check(args.applicationid(),
                                       args.allocationkey(), args.nodeid());
}

absl::Status Ask(const si::v1::PredicatesArgs& args,
                 ResourceManagerCallback& callback, ProposalBook* book) {
  const absl::Status known = Consult(book, args);
  return known.ok() ? callback.Predicates(args) : known;
}

absl::Status AskAbout(const si::v1::Allocation& member,
                      ResourceManagerCallback& callback, ProposalBook* book) {
  // Its strings keep their memory from one placement to the next.
  thread_local si::v1::PredicatesArgs args;
  args.set_applicationid(member.applicationid());
  args.set_allocationkey(member.allocationkey());
  args.set_nodeid(member.nodeid());
  args.set_allocate(true);
  return Ask(args, callback, book);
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
              absl::FunctionRef<void(v1::Answer&)> send, ProposalBook* book) {
  v1::Answer answer;
  answer.set_id(proposal.id());
  const auto passes = [&](int i) {
    return Note(AskAbout(proposal.members(i), callback, book), i, answer);
  };
  const auto take = [&](int i) {
    return book == nullptr || Note(book->Take(proposal.members(i)), i, answer);
  };
  const int members = proposal.members_size();
  for (int i = 0; i < members; ++i) passes(i);
  if (members == 0 || !answer.refusals().empty() || !take(0))
    return send(answer);
  if (members == 1) {
    send(answer);
    return DeliverMember(proposal.members(0), callback);
  }

  // A member that is delivered may rule out a later one.
  for (int i = 0; i < members; ++i) {
    if (i == 0 || (passes(i) && take(i)))
      DeliverMember(proposal.members(i), callback);
  }
  answer.set_partly_delivered(!answer.refusals().empty());
  send(answer);
}

void Consider(const v1::Question& question, ResourceManagerCallback& callback,
              absl::FunctionRef<void(v1::Answer&)> send, ProposalBook* book) {
  v1::Answer answer;
  answer.set_id(question.id());
  for (int i = 0; i < question.checks_size(); ++i) {
    const v1::Check& check = question.checks(i);
    if (!check.has_preemption()) {
      Note(Ask(check.predicates(), callback, book), i, answer);
    } else if (Note(Consult(book, check.preemption()), i, answer)) {
      const auto response = callback.PreemptionPredicates(check.preemption());
      answer.add_last_victims(response.index());
      if (!response.success())
        AddRefusal(answer, i, "preempting there would not help");
    } else {
      answer.add_last_victims(0);
    }
  }
  send(answer);
}

}  // namespace

void CallBack(const v1::Notice& notice, ResourceManagerCallback& callback,
              absl::FunctionRef<void(v1::Answer&)> answer, ProposalBook* book) {
  switch (notice.kind_case()) {
    case v1::Notice::kAllocations:
      return callback.UpdateAllocation(notice.allocations());
    case v1::Notice::kApplications:
      return callback.UpdateApplication(notice.applications());
    case v1::Notice::kNodes:
      return callback.UpdateNode(notice.nodes());
    case v1::Notice::kProposal:
      return Consider(notice.proposal(), callback, answer, book);
    case v1::Notice::kQuestion:
      return Consider(notice.question(), callback, answer, book);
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
