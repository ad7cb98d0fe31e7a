#include "tests/bench/rig.h"

#include <cstdlib>
#include <iostream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/config/reader.h"
#include "scheduler/views/invariants.h"

namespace berth::bench {
namespace {

constexpr char kRm[] = "rm";
constexpr char kPartition[] = "[rm]default";

}  // namespace

void Expect(bool holds, const char* what) {
  if (holds) return;
  std::cerr << "the benchmark is void; expected that " << what << '\n';
  std::exit(1);
}

Size MakeSize(int64_t cores, int64_t gibibytes) {
  return std::make_shared<NamedResource>(
      NamedResource{{"vcore", cores * 1000}, {"memory", gibibytes << 30}});
}

AllocationEntry AskOf(int application, int key, Size size) {
  return {.application = absl::StrCat("app-", application),
          .key = absl::StrCat("k", key),
          .size = std::move(size)};
}

int64_t CountPlaced(const std::vector<Reply>& replies) {
  return std::ranges::count_if(replies, [](const Reply& reply) {
    return std::holds_alternative<Placed>(reply);
  });
}

Rig::Rig(const std::string& children, const std::string& partition,
         const std::string& properties) {
  context_.journal().stopwatch = absl::GetCurrentTimeNanos;
  const ConfigReport report = ReadConfig(
      absl::StrCat("partitions: [{name: default, ", partition,
                   " queues: [{name: root, submitacl: '*', properties: {",
                   properties, "}, queues: [", children, "]}]}]"));
  Output unread;
  Expect(report.config != nullptr &&
             context_
                 .Step(kRm, Registration{.config = report.config}, now_, unread)
                 .fault.ok(),
         "the queues load");
}

std::vector<Reply> Rig::AddNodes(int count, const Size& capacity,
                                 const std::string& prefix,
                                 const Tags& attributes) {
  NodeUpdate update;
  for (int i = 0; i < count; ++i)
    update.nodes.push_back({.partition = kPartition,
                            .id = absl::StrCat(prefix, i),
                            .attributes = attributes,
                            .capacity = *capacity});
  return Run(std::move(update));
}

void Rig::RemoveNode(const std::string& id) {
  Run(NodeUpdate{.nodes = {{.partition = kPartition,
                            .id = id,
                            .action = NodeAction::kDecommission}}});
}

int64_t Rig::SendMany(int count, absl::FunctionRef<AllocationEntry(int)> make) {
  int64_t placed = 0;
  for (int i = 0; i < count;) {
    AllocationUpdate update;
    for (const int end = std::min(i + 1000, count); i < end; ++i)
      update.allocations.push_back(make(i));
    held_back_ &= i < count;
    placed += CountPlaced(Send(std::move(update)));
  }
  return placed;
}

void Rig::AddApplication(const std::string& id, const std::string& queue,
                         GangTerms gang, const std::string& user, Tags tags) {
  const std::vector<Reply> replies =
      Run(ApplicationUpdate{.added = {{.partition = kPartition,
                                       .id = id,
                                       .queue = queue,
                                       .submitter = {.user = user},
                                       .tags = std::move(tags),
                                       .gang = std::move(gang)}}});
  Expect(std::holds_alternative<ApplicationAccepted>(replies.at(0)),
         "applications are accepted");
}

std::vector<Reply> Rig::Send(AllocationUpdate update) {
  for (AllocationEntry& entry : update.allocations)
    entry.partition = kPartition;
  for (ReleaseEntry& entry : update.releases) entry.partition = kPartition;
  return Run(std::move(update));
}

std::vector<Reply> Rig::Advance(absl::Duration duration) {
  now_ += duration;
  return Run(std::nullopt);
}

std::vector<Reply> Rig::Run(std::optional<Input> event) {
  Output out;
  const absl::Time start = absl::Now();
  if (event.has_value()) context_.Step(kRm, *std::move(event), now_, out);
  if (!held_back_) context_.Step(kRm, DecideNow{}, now_, out);
  busy_ += absl::Now() - start;
  return std::move(out.replies);
}

double Rig::TakeSeconds() {
  return absl::ToDoubleSeconds(std::exchange(busy_, {}));
}

void Rig::CheckBooks() {
  Expect(CheckInvariants(*context_.FindPartition(kPartition)).empty(),
         "the books balance");
}

}  // namespace berth::bench
