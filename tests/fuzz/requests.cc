// Sequences of si.v1 requests, as bytes, through the decoders into a scheduler,
// and its replies back into bytes. An input is a script: see script.h.

#include "tests/fuzz/requests.h"

#include <random>
#include <type_traits>
#include <utility>

#include "core/config/reader.h"
#include "rmproxy/outbox.h"
#include "rmproxy/wire/decode.h"
#include "rmproxy/wire/encode.h"
#include "rmproxy/wire/entries.h"
#include "scheduler/views/preview.h"
#include "scheduler/views/views.h"
#include "tests/fuzz/looks.h"
#include "tests/fuzz/script.h"
#include "tests/fuzz/target.h"

namespace berth {
namespace fuzz {
namespace {

constexpr char kRm[] = "rm";
// A script ends here, since one counted ask can give a million placements.
constexpr int kMostReplies = 600;
// Far more than a cluster of this size needs between two replies.
constexpr int kMostSilentRounds = 200;

class ScriptRun {
 public:
  explicit ScriptRun(Happenings& happenings)
      : happenings_(happenings), cluster_({.pools = {{"pool", 2}}}) {
    static const std::shared_ptr<const Config> first =
        ReadConfig(QueuesFile().Text()).config;
    Register(first, {});
  }

  bool exhausted() const { return replies_ > kMostReplies; }

  void Step(Choices choices) {
    const size_t kind = choices.Below(32);
    const size_t manner = choices.Below(256);
    if (kind < 22) {
      AddEntry(kind, choices);
    } else {
      Act(kind, choices);
    }
    // An entry may wait for others, to make one request with them.
    if (manner % 8 == 7) return;
    SendAll();
    if (manner % 8 == 6) return;
    if (manner % 8 == 5) {
      Schedule(static_cast<int64_t>(manner / 8 % 4));
      return;
    }
    Settle();
    // Often the delay of preemption passes, and the shim confirms at once.
    if (manner / 8 % 8 == 7) now_ += absl::Seconds(31);
    if (manner >= 128)
      allocations_.mutable_releases()->MergeFrom(std::exchange(released_, {}));
  }

  // Whatever has happened, taking all away must leave nothing.
  void Finish() {
    SendAll();
    LookAtEverything(cluster_, now_);
    for (const Partition* partition : cluster_.Partitions()) {
      const std::string name =
          QualifyPartition(kRm, ViewPartition(*partition).name);
      for (const std::string& id : ApplicationIds(*partition)) {
        si::v1::RemoveApplicationRequest& removal = *applications_.add_remove();
        removal.set_applicationid(id);
        removal.set_partitionname(name);
      }
      for (const std::string& id : NodeIds(*partition)) {
        si::v1::NodeInfo& node = *nodes_.add_nodes();
        node.set_nodeid(id);
        node.set_action(si::v1::NodeInfo::DECOMISSION);
        (*node.mutable_attributes())[kPartitionAttribute] = name;
      }
    }
    SendAll();
    for (const Partition* partition : cluster_.Partitions()) {
      const PartitionView left = ViewPartition(*partition);
      Require(left.nodes == 0 && left.allocations == 0 &&
                  left.capacity.empty() && left.allocated.empty() &&
                  ViewQueue(*partition, "root").value().pending.empty() &&
                  ViewUsers(*partition).empty(),
              "an emptied partition holds nothing", left.name);
    }
  }

 private:
  void AddEntry(size_t kind, Choices& choices) {
    if (kind < 8)
      return AddAllocation(choices, /*on_node=*/false, allocations_);
    if (kind < 10)
      return AddAllocation(choices, /*on_node=*/true, allocations_);
    if (kind < 12) return AddCountedAsk(choices, allocations_);
    if (kind < 15) return AddGangMembers(choices, allocations_);
    if (kind < 17) return AddRelease(choices, allocations_);
    if (kind < 19) return AddNode(choices, nodes_);
    if (kind < 21) return AddApplication(choices, applications_);
    RemoveApplication(choices, applications_);
  }

  void Act(size_t kind, Choices& choices) {
    if (kind < 25) return PassTime(choices);
    if (kind < 27) return ConfirmReleases(choices);
    if (kind < 29) return Reload(choices);
    if (kind == 29) return SendDamaged(choices);
    if (kind == 30) {
      refusals_ = choices.Below(256) & choices.Below(256);
      return;
    }
    if (choices.Below(4) > 0) return LookAtEverything(cluster_, now_);
    const size_t offers = choices.Below(8);
    Register(cluster_.FindRegistration(kRm)->config,
             {.predicates = offers < 6,
              .scheduling_states = offers % 2 == 1,
              .events = offers % 4 == 3});
  }

  void Register(std::shared_ptr<const Config> config, ShimOffers offers) {
    Require(
        config != nullptr && cluster_
                                 .Step(kRm,
                                       Registration{.config = std::move(config),
                                                    .offers = offers},
                                       now_, out_)
                                 .fault.ok(),
        "queues that were in force are accepted");
    answers_.clear();
    nodes_ = FirstNodes();
    applications_ = FirstApplications();
    SendAll();
  }

  void PassTime(Choices& choices) {
    const absl::Duration to_deadline =
        cluster_.NextDeadline(kRm).value_or(now_) - now_;
    const absl::Duration step =
        choices.Mostly({absl::Seconds(31), absl::Seconds(31), absl::Seconds(1),
                        absl::Minutes(3), to_deadline},
                       {absl::Nanoseconds(1), absl::Minutes(16),
                        absl::Hours(73), absl::Hours(24 * 365 * 300)});
    now_ += std::clamp(step, absl::ZeroDuration(), absl::Hours(24 * 365 * 300));
  }

  // Sends back what the scheduler has released, or takes back its placements.
  void ConfirmReleases(Choices& choices) {
    const size_t manner = choices.Below(8);
    if (manner == 7)
      return Apply(DecodeTakeBack(placed_.allocationstorelease(), kRm).event);
    allocations_.mutable_releases()->MergeFrom(manner == 6 ? placed_
                                                           : released_);
    if (manner != 5) released_.Clear();
  }

  void Reload(Choices& choices) {
    QueuesFile changed = queues_;
    changed.Change(choices);
    si::v1::UpdateConfigurationRequest request;
    request.set_config(changed.Text());
    const ConfigReport report = DecodeReload(request).queues;
    if (report.config == nullptr) return;
    const absl::Status foreseen = cluster_.CheckReload(kRm, *report.config);
    RequireExplained(foreseen);
    if (foreseen.ok())
      PreviewReload(kRm, cluster_.Partitions(), *report.config);
    Require(cluster_.Step(kRm, NewQueues{report.config}, now_, out_).fault ==
                foreseen,
            "a reload goes as foreseen");
    RequireBalanced(cluster_);
    if (!foreseen.ok()) return;
    queues_ = changed;
    ++happenings_["reloaded"];
  }

  // Sends the last request of a kind again, with some bytes put in its midst or
  // over its own.
  void SendDamaged(Choices& choices) {
    const Lane lane = choices.Of({Lane::kAllocations, Lane::kAllocations,
                                  Lane::kApplications, Lane::kNodes});
    std::string bytes = last_sent_[lane];
    const size_t at = choices.Below(256) % (bytes.size() + 1);
    const size_t dropped = choices.Mostly({1}, {0, 2, 8, 255});
    const size_t added = choices.Mostly({1}, {0, 2, 4, 10});
    Send(lane, bytes.replace(at, dropped,
                             std::string(choices.rest().substr(0, added))));
  }

  void SendAll() {
    const auto send = [&](Lane lane, auto& request) {
      if (request.ByteSizeLong() == 0) return;
      request.set_rmid(kRm);
      Send(lane, InOrder(std::exchange(request, {})));
    };
    send(Lane::kNodes, nodes_);
    send(Lane::kApplications, applications_);
    send(Lane::kAllocations, allocations_);
  }

  // The order of a map's entries would otherwise change from run to run.
  static std::string InOrder(const google::protobuf::Message& message) {
    std::string bytes;
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream coder(&stream);
    coder.SetSerializationDeterministic(true);
    message.SerializeToCodedStream(&coder);
    coder.Trim();
    return bytes;
  }

  template <typename Request>
  static std::optional<Decoded> Read(const std::string& bytes) {
    const google::protobuf::LogSilencer quiet;
    Request request;
    if (!request.ParseFromString(bytes) || request.rmid() != kRm)
      return std::nullopt;
    return Decode(request, bytes.size());
  }

  void Send(Lane lane, const std::string& bytes) {
    std::optional<Decoded> decoded =
        lane == Lane::kNodes          ? Read<si::v1::NodeRequest>(bytes)
        : lane == Lane::kApplications ? Read<si::v1::ApplicationRequest>(bytes)
                                      : Read<si::v1::AllocationRequest>(bytes);
    if (!decoded.has_value()) return;
    last_sent_[lane] = bytes;
    Apply(std::move(decoded->event));
  }

  void Apply(Input event) {
    // Entries that make nothing new are answered only if they fail.
    size_t entries = 0;
    size_t due = 0;
    if (const auto* update = std::get_if<ApplicationUpdate>(&event)) {
      due = update->added.size();
      entries = due + update->removed.size();
    }
    if (const auto* update = std::get_if<NodeUpdate>(&event)) {
      entries = update->nodes.size();

      due = std::ranges::count_if(update->nodes, [](const NodeEntry& node) {
        return node.action == NodeAction::kCreate ||
               node.action == NodeAction::kCreateDrained;
      });
    }
    verdicts_ = 0;
    cluster_.Step(kRm, std::move(event), now_, out_);
    TakeOutput();
    Require(verdicts_ >= due && verdicts_ <= entries,
            "each new node and application is accepted or rejected, once");
  }

  // Returns whether nothing is left to do now.
  bool Schedule(int64_t steps) {
    for (Input& answer : std::exchange(answers_, {})) Apply(std::move(answer));
    const bool at_rest =
        cluster_.Step(kRm, DecideNow{steps}, now_, out_).at_rest;
    TakeOutput();
    return at_rest && answers_.empty() &&
           cluster_.NextDeadline(kRm).value_or(absl::InfiniteFuture()) > now_;
  }

  void Settle() {
    int silent_rounds = 0;
    for (int before = replies_; !exhausted() && !Schedule(50);
         before = replies_) {
      silent_rounds = replies_ == before ? silent_rounds + 1 : 0;
      Require(silent_rounds < kMostSilentRounds, "the scheduler comes to rest");
    }
  }

  void TakeOutput() {
    RequireBalanced(cluster_);
    Output out = std::exchange(out_, {});
    for (const TokenRequest& request : out.token_requests) {
      if (request.kind != TokenRequest::Kind::kAcquire) continue;
      answers_.emplace_back(TokenAnswer{
          request.id, static_cast<TokenVerdict>(refusals_ / 32 % 5)});
    }
    Outbox outbox(Delivery::kInOrder);
    for (Reply& reply : out.replies) {
      ++replies_;
      std::visit([this](const auto& one) { this->Note(one); }, reply);
      outbox.Add(std::move(reply));
    }
    while (std::optional<Batch> batch = outbox.Take())
      CheckEncoding(*std::move(batch));
  }

  static void CheckEncoding(Batch batch) {
    EncodeNotices({std::move(batch)}, [&](const v1::SessionResponse& response) {
      v1::SessionResponse read;
      Require(read.ParseFromString(response.SerializeAsString()),
              "a shim can read the response");
    });
  }

  template <typename Entry>
  static si::v1::AllocationRelease ReleaseOf(const Entry& entry,
                                             Termination termination) {
    si::v1::AllocationRelease release;
    release.set_partitionname(entry.partition);
    release.set_applicationid(entry.application);
    release.set_allocationkey(entry.key);
    release.set_allocationid(entry.id);
    release.set_terminationtype(
        static_cast<si::v1::TerminationType>(EncodeTermination(termination)));
    return release;
  }

  void Note(const Placed& placed) {
    ++happenings_[placed.traits.placeholder ? "placeholder placed" : "placed"];
    Require(!placed.node.empty() && !placed.key.empty(),
            "a placement names its key and node");
    placed_.Clear();
    *placed_.add_allocationstorelease() =
        ReleaseOf(placed, Termination::kStoppedByRm);
  }

  void Note(const Released& released) {
    constexpr const char* kNames[] = {"stopped", "timed out", "preempted",
                                      "replaced"};
    ++happenings_[kNames[static_cast<size_t>(released.termination)]];
    if (released.termination != Termination::kStoppedByRm)
      *released_.add_allocationstorelease() =
          ReleaseOf(released, released.termination);
  }

  // The low bits of `refusals_` are the indices to refuse, in range or not.
  ShimAnswer& Answer(uint64_t id) {
    ShimAnswer answer = {.id = id, .partly_delivered = (refusals_ & 16) != 0};
    for (uint32_t index = 0; index < 4; ++index) {
      if ((refusals_ >> index & 1) != 0) answer.refused.push_back(index);
    }
    ++happenings_["asked the shim"];
    return std::get<ShimAnswers>(answers_.emplace_back(ShimAnswers{{answer}}))
        .answers[0];
  }

  void Note(const Proposal& proposal) { Answer(proposal.id); }

  void Note(const Question& question) {
    constexpr int32_t kLastVictims[] = {0, 1, -1, INT32_MAX};
    ShimAnswer& answer = Answer(question.id);
    for (const Check& check : question.checks) {
      if (check.victims.empty()) continue;
      answer.last_victims.push_back(refusals_ < 128
                                        ? check.start_index
                                        : kLastVictims[refusals_ / 32 % 4]);
    }
  }

  static void Note(const Unschedulable& ask) {
    Require(!ask.reason.empty(), "an unschedulable ask has a reason", ask.key);
  }

  template <typename Other>
  void Note(const Other& reply) {
    if constexpr (requires { reply.reason; }) RequireMessage(reply.reason);
    if constexpr (std::is_same_v<Other, NodeAccepted> ||
                  std::is_same_v<Other, NodeRejected> ||
                  std::is_same_v<Other, ApplicationAccepted> ||
                  std::is_same_v<Other, ApplicationRejected>)
      ++verdicts_;
  }

  Happenings& happenings_;
  ClusterContext cluster_;
  absl::Time now_ = absl::FromUnixSeconds(1'700'000'000);
  QueuesFile queues_;
  Output out_;
  int replies_ = 0;
  size_t verdicts_ = 0;

  // Still to be sent.
  si::v1::NodeRequest nodes_;
  si::v1::ApplicationRequest applications_;
  si::v1::AllocationRequest allocations_;
  std::vector<Input> answers_;
  std::map<Lane, std::string> last_sent_;

  // The last placement, and the releases that await their confirmation.
  si::v1::AllocationReleasesRequest placed_;
  si::v1::AllocationReleasesRequest released_;
  // How predicates and the store of tokens answer.
  size_t refusals_ = 0;
};

void CheckScript(absl::string_view script) {
  Happenings ignored;
  RunScript(script, ignored);
}

}  // namespace

void RunScript(absl::string_view script, Happenings& happenings) {
  ScriptRun run(happenings);
  for (size_t at = 0; at < script.size() && !run.exhausted(); at += kStepBytes)
    run.Step(Choices(script.substr(at, kStepBytes)));
  run.Finish();
}

}  // namespace fuzz

FuzzTarget RequestsTarget() {
  FuzzTarget target = {.check = fuzz::CheckScript,
                       .words = {"\xE0", "\xE3", "\xE4", "\xE6", "\xFF"}};
  std::mt19937 random(1);
  for (int i = 0; i < 24; ++i) {
    std::string& script =
        target.seeds.emplace_back(48 * fuzz::kStepBytes, '\0');
    for (char& byte : script) byte = static_cast<char>(random());
  }
  return target;
}

}  // namespace berth
