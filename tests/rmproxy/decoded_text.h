#ifndef BERTH_TESTS_RMPROXY_DECODED_TEXT_H_
#define BERTH_TESTS_RMPROXY_DECODED_TEXT_H_

#include <string>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "rmproxy/wire/decode.h"

namespace berth {

// Every field of a decoded AllocationRequest, a line for each entry.
inline std::string DecodedText(const Decoded& decoded) {
  const auto& update = std::get<AllocationUpdate>(decoded.event);
  const auto pairs = absl::PairFormatter("=");
  std::string text;
  for (const AllocationEntry& e : update.allocations) {
    const AskTraits& t = e.traits;
    absl::StrAppend(
        &text,
        absl::StrJoin(
            std::tuple(e.partition, e.application, e.key, e.id, e.node,
                       absl::StrJoin(*e.size, ",", pairs), t.priority,
                       t.placeholder, t.originator, t.allow_preempt_self,
                       t.allow_preempt_other, e.count,
                       static_cast<int>(e.dialect), static_cast<int>(e.foreign),
                       e.echo, e.created ? absl::ToUnixSeconds(*e.created) : -7,
                       e.details
                           ? e.details->task_group +
                                 absl::StrJoin(e.details->tags, ",", pairs)
                           : "none"),
            "|"),
        "\n");
  }
  for (const ReleaseEntry& e : update.releases) {
    absl::StrAppend(
        &text,
        absl::StrJoin(std::tuple(e.partition, e.application, e.key, e.id,
                                 static_cast<int>(e.termination),
                                 e.pending_only, e.take_back),
                      "|"),
        "\n");
  }
  return text;
}

}  // namespace berth

#endif  // BERTH_TESTS_RMPROXY_DECODED_TEXT_H_
