#include "tests/scheduler/harness/transcript.h"

#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace berth::testing {
namespace {

std::string As(const std::string& id) { return id.empty() ? "" : " as " + id; }

const char* Suffix(Termination termination) {
  switch (termination) {
    case Termination::kTimeout:
      return " (timeout)";
    case Termination::kPreempted:
      return " (preempted)";
    case Termination::kPlaceholderReplaced:
      return " (replaced)";
    case Termination::kStoppedByRm:
      break;
  }
  return "";
}

std::string LineOf(const Placed& reply) {
  return absl::StrCat("placed ", reply.application, "/", reply.key, " on ",
                      reply.node, As(reply.id),
                      reply.devices.empty() ? "" : " [" + reply.devices + "]");
}
std::string LineOf(const Released& reply) {
  return absl::StrCat("released ", reply.counted_ask ? "ask " : "",
                      reply.application, "/", reply.key, As(reply.id),
                      Suffix(reply.termination));
}
std::string LineOf(const AllocationRejected& reply) {
  return absl::StrCat("rejected ",
                      reply.dialect == Dialect::kAsks ? "ask " : "",
                      reply.application, "/", reply.key, ": ", reply.reason);
}
std::string LineOf(const ApplicationAccepted& reply) {
  return absl::StrCat("accepted app ", reply.id);
}
std::string LineOf(const ApplicationRejected& reply) {
  return absl::StrCat("rejected app ", reply.id, ": ", reply.reason);
}
std::string LineOf(const ApplicationUpdated& reply) {
  return absl::StrCat(reply.id, " is ", StateName(reply.state));
}
std::string LineOf(const NodeAccepted& reply) {
  return absl::StrCat("accepted node ", reply.id);
}
std::string LineOf(const NodeRejected& reply) {
  return absl::StrCat("rejected node ", reply.id, ": ", reply.reason);
}

std::string LineOf(const Proposal& reply) {
  return "propose " + absl::StrJoin(reply.members, ", ",
                                    [](std::string* out, const Placed& one) {
                                      absl::StrAppend(out, one.application, "/",
                                                      one.key, " on ",
                                                      one.node);
                                    });
}
// `?` marks a check without `allocate`, and `|` the end of the victims needed.
std::string LineOf(const Question& reply) {
  return "ask " +
         absl::StrJoin(reply.checks, ", ",
                       [](std::string* out, const Check& check) {
                         absl::StrAppend(out, check.key, " on ", check.node,
                                         check.victims.empty()
                                             ? (check.allocate ? "" : "?")
                                             : " without");
                         for (int i = 0; i < std::ssize(check.victims); ++i)
                           absl::StrAppend(out, " ", check.victims[i],
                                           i == check.start_index ? " |" : "");
                       });
}
std::string LineOf(const Unschedulable& reply) {
  return absl::StrCat("unschedulable ", reply.application, "/", reply.key);
}
std::string LineOf(const EventBatch& reply) {
  return absl::StrCat(reply.records.size(), " events");
}

void AddUsage(const std::string& name, const UsageView& usage, Lines& lines) {
  std::string line = absl::StrCat(
      name, " in ", usage.queue, ": ",
      usage.allocated.empty() ? "nothing" : FormatResource(usage.allocated),
      ", running [", absl::StrJoin(usage.running_applications, ","), "]");
  if (!usage.max.empty()) {
    absl::StrAppend(&line, ", max ", FormatResource(usage.max));
  }
  if (usage.max_applications > 0) {
    absl::StrAppend(&line, ", at most ", usage.max_applications);
  }
  lines.push_back(line);
  for (const UsageView& child : usage.children) AddUsage(name, child, lines);
}

}  // namespace

std::string Render(const Reply& reply) {
  return std::visit([](const auto& one) { return LineOf(one); }, reply);
}

Lines Render(const std::vector<ConsumerView>& consumers) {
  Lines lines;
  for (const ConsumerView& consumer : consumers) {
    AddUsage(consumer.name, consumer.root, lines);
  }
  return lines;
}

::testing::Matcher<const std::string&> Rejected(const std::string& subject,
                                                const std::string& cause) {
  return ::testing::AllOf(
      ::testing::StartsWith(absl::StrCat("rejected ", subject, ": ")),
      Not(::testing::EndsWith(": ")), HasSubstr(cause));
}

}  // namespace berth::testing
