#include "si-proto/notices.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "si-proto/reporter.h"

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

// The members of a gang that the shim takes for placed while this lives.
class Assumptions {
 public:
  explicit Assumptions(ResourceManagerCallback& callback)
      : callback_(callback) {}
  Assumptions(const Assumptions&) = delete;
  Assumptions& operator=(const Assumptions&) = delete;
  ~Assumptions() {
    for (; !members_.empty(); members_.pop_back())
      callback_.Forget(members_.back());
  }

  template <typename Named>
  absl::Status Add(const Named& named) {
    si::v1::PredicatesArgs member;
    member.set_applicationid(named.applicationid());
    member.set_allocationkey(named.allocationkey());
    member.set_nodeid(named.nodeid());
    absl::Status status = callback_.Assume(member);
    if (status.ok()) members_.push_back(std::move(member));
    return status;
  }

 private:
  ResourceManagerCallback& callback_;
  std::vector<si::v1::PredicatesArgs> members_;
};

absl::Status AskAbout(const si::v1::Allocation& member,
                      ResourceManagerCallback& callback) {
  // Its strings keep their memory from one placement to the next.
  thread_local si::v1::PredicatesArgs args;
  args.set_applicationid(member.applicationid());
  args.set_allocationkey(member.allocationkey());
  args.set_nodeid(member.nodeid());
  args.set_allocate(true);
  return callback.Predicates(args);
}

void Tell(const si::v1::AllocationResponse& response,
          ResourceManagerCallback& callback, Reporter* reporter) {
  if (reporter != nullptr) reporter->Withdraw(response);
  callback.UpdateAllocation(response);
}

// The response only borrows the member, and is only read.
void DeliverMember(const si::v1::Allocation& member,
                   ResourceManagerCallback& callback, Reporter* reporter) {
  si::v1::AllocationResponse response;
  response.mutable_new_()->UnsafeArenaAddAllocated(
      const_cast<si::v1::Allocation*>(&member));
  Tell(response, callback, reporter);
  response.mutable_new_()->UnsafeArenaReleaseLast();
}

void Consider(const v1::Proposal& proposal, ResourceManagerCallback& callback,
              absl::FunctionRef<void(v1::Answer&)> send, Reporter* reporter) {
  v1::Answer answer;
  answer.set_id(proposal.id());
  const auto passes = [&](int i) {
    return Note(AskAbout(proposal.members(i), callback), i, answer);
  };
  const int members = proposal.members_size();
  if (proposal.in_turn()) {
    Assumptions assumed(callback);
    for (int i = 0; i < members && passes(i); ++i) {
      if (!Note(assumed.Add(proposal.members(i)), i, answer)) break;
    }
  } else {
    for (int i = 0; i < members; ++i) passes(i);
  }
  if (members == 0 || !answer.refusals().empty()) return send(answer);
  if (members == 1) {
    send(answer);
    return DeliverMember(proposal.members(0), callback, reporter);
  }

  // Unless it was assumed, a member that is delivered may rule out a later one.
  for (int i = 0; i < members; ++i) {
    if (i == 0 || proposal.in_turn() || passes(i))
      DeliverMember(proposal.members(i), callback, reporter);
  }
  answer.set_partly_delivered(!answer.refusals().empty());
  send(answer);
}

// Returns whether it is a yes.
bool RunCheck(const v1::Check& check, int index,
              ResourceManagerCallback& callback, v1::Answer& answer) {
  if (!check.has_preemption())
    return Note(callback.Predicates(check.predicates()), index, answer);
  const si::v1::PreemptionPredicatesArgs& args = check.preemption();
  const auto response = callback.PreemptionPredicates(args);
  answer.add_last_victims(response.index());
  if (response.success() &&
      response.index() < args.preemptallocationkeys_size())
    return true;
  AddRefusal(answer, index, "preempting there would not help");
  return false;
}

v1::Answer Consider(const v1::Question& question,
                    ResourceManagerCallback& callback) {
  v1::Answer answer;
  answer.set_id(question.id());
  Assumptions assumed(callback);
  const auto assume = [&](int i) {
    const v1::Check& check = question.checks(i);
    return Note(check.has_preemption() ? assumed.Add(check.preemption())
                                       : assumed.Add(check.predicates()),
                i, answer);
  };
  for (int i = 0; i < question.checks_size();) {
    const uint32_t member = question.checks(i).member();
    std::vector<int> passed;
    for (; i < question.checks_size() && question.checks(i).member() == member;
         ++i) {
      if (RunCheck(question.checks(i), i, callback, answer))
        passed.push_back(i);
    }
    if (member != 0 && std::ranges::none_of(passed, assume)) break;
  }
  return answer;
}

}  // namespace

void CallBack(const v1::Notice& notice, ResourceManagerCallback& callback,
              absl::FunctionRef<void(v1::Answer&)> answer, Reporter* reporter) {
  switch (notice.kind_case()) {
    case v1::Notice::kAllocations:
      return Tell(notice.allocations(), callback, reporter);
    case v1::Notice::kApplications:
      return callback.UpdateApplication(notice.applications());
    case v1::Notice::kNodes:
      return callback.UpdateNode(notice.nodes());
    case v1::Notice::kProposal:
      return Consider(notice.proposal(), callback, answer, reporter);
    case v1::Notice::kQuestion: {
      v1::Answer verdicts = Consider(notice.question(), callback);
      return answer(verdicts);
    }
    case v1::Notice::kUnschedulable:
      if (reporter != nullptr) return reporter->Add(notice.unschedulable());
      return callback.UpdateContainerSchedulingState(notice.unschedulable());
    case v1::Notice::kEvents:
      if (reporter != nullptr) return reporter->Add(notice.events());
      return callback.SendEvent(notice.events().records());
    case v1::Notice::kOpened:
    case v1::Notice::kConfigured:
    case v1::Notice::kCommit:
    case v1::Notice::KIND_NOT_SET:
      return;
  }
}

}  // namespace berth
