#include "tests/histories/random_outside.h"

#include <algorithm>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "scheduler/books/partition.h"

namespace berth::testing {

void RandomOutside::Act(CheckedCluster& cluster) {
  if (OneIn(40)) ++mood_;
  if (OneIn(3)) ServeTokens(cluster, /*all=*/false);
}

bool RandomOutside::Refuses(const std::string& key,
                            const std::string& node) const {
  return !relented_ &&
         std::hash<std::string>()(absl::StrCat(key, node, mood_)) % 100 <
             refusing_;
}

std::vector<Placed> RandomOutside::Answer(const Proposal& proposal,
                                          CheckedCluster& cluster) {
  ShimAnswer answer{.id = proposal.id, .reason = "no"};
  std::vector<Placed> taken;
  for (uint32_t i = 0; i < proposal.members.size(); ++i) {
    const Placed& member = proposal.members[i];
    if (Refuses(member.key, member.node)) {
      answer.refused.push_back(i);
    } else {
      taken.push_back(member);
    }
  }
  answer.partly_delivered =
      !answer.refused.empty() && !taken.empty() && OneIn(3);
  if (!answer.refused.empty() && !answer.partly_delivered) taken.clear();
  ++tally_[answer.partly_delivered ? "gang in part"
           : taken.empty()         ? "refused"
                                   : "taken"];
  cluster.Send(ShimAnswers{{answer}});
  return taken;
}

void RandomOutside::Answer(const Question& question, CheckedCluster& cluster) {
  ShimAnswer answer{.id = question.id, .reason = "no"};
  for (uint32_t i = 0; i < question.checks.size(); ++i) {
    const Check& check = question.checks[i];
    if (Refuses(check.key, check.node)) answer.refused.push_back(i);
    if (!check.victims.empty())
      answer.last_victims.push_back(check.start_index + (OneIn(3) ? 1 : 0));
    ++tally_[check.victims.empty() ? "check" : "preemption check"];
  }
  cluster.Send(ShimAnswers{{answer}});
}

TokenVerdict RandomOutside::Acquire(const AskToken& token) {
  const auto count = [&](bool of_project) {
    return std::ranges::count_if(tokens_, [&](const AskToken& held) {
      return held.pool == token.pool &&
             (!of_project || held.project == token.project);
    });
  };
  if (!relented_ && !tokens_.contains(token)) {
    const int64_t wanted = std::max<int64_t>(token.wanted, 1);
    if (count(false) + wanted > pools().at(token.pool))
      return TokenVerdict::kPoolFull;
    if (count(true) + wanted > 3) return TokenVerdict::kProjectFull;
  }
  // A store that fails to answer may have granted all the same.
  tokens_.insert(token);
  return OneIn(8) ? TokenVerdict::kStoreDown : TokenVerdict::kGranted;
}

bool RandomOutside::ServeTokens(CheckedCluster& cluster, bool all) {
  for (TokenRequest& request : cluster.TakeTokenRequests())
    requests_.push_back(std::move(request));
  const bool any = !requests_.empty();
  for (; !requests_.empty() && (all || !OneIn(3)); requests_.pop_front()) {
    const TokenRequest& request = requests_.front();
    if (request.kind == TokenRequest::Kind::kAcquire) {
      const TokenVerdict verdict = Acquire(request.token);
      ++tally_[verdict == TokenVerdict::kGranted     ? "granted"
               : verdict == TokenVerdict::kStoreDown ? "store down"
                                                     : "exhausted"];
      cluster.Send(TokenAnswer{request.id, verdict});
    } else if (request.kind == TokenRequest::Kind::kRestore) {
      tokens_.insert(request.token);
      ++tally_["restored"];
    } else if (tokens_.erase(request.token) > 0) {
      cluster.Send(TokensFreed{request.token.pool, 1});
    }
  }
  return any;
}

void RandomOutside::CompareTokens(CheckedCluster& cluster) const {
  std::set<AskToken> needed;
  for (const auto& [id, application] : cluster.partition().applications) {
    for (const Allocation* one : application->allocations.All()) {
      if (!NeedsToken(*one) || one->pending()) continue;
      for (AskToken& token : TokensOf(one->shape->terms.scope,
                                      absl::StrCat(CheckedCluster::kPartition,
                                                   "/", id, "/", one->key)))
        needed.insert(std::move(token));
    }
  }
  if (needed != tokens_) {
    throw std::runtime_error(absl::StrCat("the store has ", tokens_.size(),
                                          " tokens and what is placed needs ",
                                          needed.size()));
  }
}

}  // namespace berth::testing
