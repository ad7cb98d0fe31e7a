#include "scheduler/model/token.h"

#include <algorithm>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/limits.h"
#include "core/text.h"
#include "scheduler/model/input.h"

namespace berth {
namespace {

constexpr char kPoolTag[] = "berth.io/pool";
constexpr char kProjectTag[] = "berth.io/project";
constexpr char kDomainTag[] = "berth.io/domain";
constexpr char kNamespaceTag[] = "kubernetes.io/meta/namespace";

absl::Status ReadPart(const Tags& tags, const char* tag, std::string& part) {
  const std::string* value = FindTagOrLabel(tags, tag);
  if (value == nullptr) return absl::OkStatus();
  if (value->empty() || absl::StrContains(*value, ':')) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "tag %s is %s; for a token it must not be empty or contain ':'", tag,
        Quoted(*value)));
  }
  part = *value;
  return absl::OkStatus();
}

// `a`, or a list such as `a=2,b`. A pool's own name may have those signs too.
absl::StatusOr<std::vector<PoolNeed>> ReadNeeds(
    const std::string& text, const SchedulerOptions& options) {
  if (options.pools.contains(text)) return std::vector<PoolNeed>{{text}};
  const auto refuse = [&](absl::string_view cause) {
    return absl::InvalidArgumentError(
        absl::StrFormat("tag %s is %s; %s", kPoolTag, Quoted(text), cause));
  };
  std::vector<PoolNeed> needs;
  int64_t total = 0;
  for (const absl::string_view item : absl::StrSplit(text, ',')) {
    const size_t equals = item.find('=');
    PoolNeed need{
        std::string(absl::StripAsciiWhitespace(item.substr(0, equals)))};
    if (!options.pools.contains(need.pool)) {
      return absl::NotFoundError(
          absl::StrFormat("tag %s names the pool %s, which is not among the "
                          "`pools` of Berth's settings",
                          kPoolTag, Quoted(need.pool)));
    }
    if (equals != item.npos &&
        (!absl::SimpleAtoi(item.substr(equals + 1), &need.count) ||
         need.count < 1))
      return refuse("a count must be a whole number from 1, as in a=2,b");
    if (need.count > limits::kTokensPerAsk - total)
      return refuse(absl::StrCat("the limit is ", limits::kTokensPerAsk,
                                 " tokens for one ask"));
    if (std::ranges::count(needs, need.pool, &PoolNeed::pool) > 0)
      return refuse("it names a pool twice");
    total += need.count;
    needs.push_back(std::move(need));
  }
  std::ranges::sort(needs);
  return needs;
}

}  // namespace

std::vector<AskToken> TokensOf(const TokenScope& scope,
                               const std::string& name) {
  std::vector<AskToken> tokens;
  tokens.reserve(scope.needs.size());
  for (const auto& [pool, count] : scope.needs)
    tokens.push_back({pool, scope.project, scope.domain, name, count});
  for (const auto& [pool, count] : scope.needs) {
    for (int64_t number = 2; number <= count; ++number)
      tokens.push_back({pool, scope.project, scope.domain,
                        absl::StrCat(name, "#", number), 0});
  }
  return tokens;
}

absl::StatusOr<TokenScope> ReadScope(const AllocationEntry& entry,
                                     const SchedulerOptions& options) {
  if (entry.details == nullptr || entry.traits.placeholder ||
      entry.foreign != Foreign::kNo)
    return TokenScope();
  const Tags& tags = entry.details->tags;
  const std::string* pool = FindTagOrLabel(tags, kPoolTag);
  if (pool == nullptr) return TokenScope();
  absl::StatusOr<std::vector<PoolNeed>> needs = ReadNeeds(*pool, options);
  if (!needs.ok()) return needs.status();
  TokenScope scope{
      .needs = *std::move(needs), .project = "default", .domain = "default"};
  const bool names_project = FindTagOrLabel(tags, kProjectTag) != nullptr;
  absl::Status fault = ReadPart(
      tags, names_project ? kProjectTag : kNamespaceTag, scope.project);
  fault.Update(ReadPart(tags, kDomainTag, scope.domain));
  if (!fault.ok()) return fault;
  return scope;
}

}  // namespace berth
