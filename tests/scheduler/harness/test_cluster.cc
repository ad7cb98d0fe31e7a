#include "tests/scheduler/harness/test_cluster.h"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "scheduler/views/controls.h"
#include "scheduler/views/explain.h"
#include "scheduler/views/invariants.h"

namespace berth::testing {
namespace {

// Far more than any scenario needs, so that one which never rests fails.
constexpr int64_t kSteps = 10'000'000;

void Require(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename View>
View Existing(std::optional<View> view, const std::string& name) {
  if (!view.has_value()) throw std::runtime_error("there is no " + name);
  return *std::move(view);
}

std::string* IdOf(Reply& reply) {
  if (auto* placed = std::get_if<Placed>(&reply)) return &placed->id;
  if (auto* released = std::get_if<Released>(&reply)) return &released->id;
  return nullptr;
}

std::string Braced(const NamedResource& amounts) {
  return absl::StrCat("{", FormatResource(amounts), "}");
}

std::string Describe(const QueueSettings& settings) {
  return absl::StrCat(
      "guaranteed ", Braced(settings.guaranteed), " max ", Braced(settings.max),
      " at most ", settings.max_applications, " properties {",
      absl::StrJoin(settings.properties, ",", absl::PairFormatter("=")), "}");
}

std::string Describe(const QueueView& queue) {
  return absl::StrCat(
      "queue ", queue.path, queue.leaf ? " leaf" : " parent",
      queue.dynamic ? " dynamic" : "", queue.draining ? " draining" : "", " ",
      Describe(queue.settings), " uses ", Braced(queue.allocated), " wants ",
      Braced(queue.pending), " headroom ", Braced(queue.headroom), " running ",
      queue.running_applications,
      queue.priority ? absl::StrCat(" priority ", *queue.priority) : "",
      queue.child_template ? " template " + Describe(*queue.child_template)
                           : "");
}

std::string Describe(const NodeView& node) {
  return absl::StrCat("node ", node.id, node.schedulable ? "" : " drained",
                      " has ", Braced(node.capacity), " uses ",
                      Braced(node.allocated), " occupied ",
                      Braced(node.occupied), " free ", Braced(node.available));
}

void Describe(const ApplicationView& app, Lines& lines) {
  lines.push_back(absl::StrCat(
      "app ", app.id, " in ", app.queue, " ", StateName(app.state), " uses ",
      Braced(app.allocated), " wants ", Braced(app.pending)));
  for (const AllocationView& held : app.allocations) {
    lines.push_back(absl::StrCat("allocation ", app.id, "/", held.key, " ",
                                 Braced(*held.size), " on ", held.node));
  }
  for (const AllocationView& ask : app.asks) {
    lines.push_back(absl::StrCat("ask ", app.id, "/", ask.key, " ",
                                 ask.remaining, " of ", Braced(*ask.size), ": ",
                                 ask.obstacle));
  }
}

}  // namespace

TestCluster::TestCluster(const std::string& queues, SchedulerOptions options,
                         ShimOffers offers)
    : context_(std::move(options)), offers_(offers) {
  Require(Register(rm_, queues));
}

void TestCluster::Use(const std::string& rm, const std::string& partition) {
  rm_ = rm;
  partition_ = partition;
}

absl::Status TestCluster::Register(const std::string& rm,
                                   const std::string& queues) {
  Output out;
  absl::Status status =
      context_
          .Step(rm,
                Registration{.config = LoadConfig(queues), .offers = offers_},
                now_, out)
          .fault;
  if (status.ok()) Settle(rm);
  return status;
}

absl::Status TestCluster::TryReload(const std::string& queues) {
  Output out;
  absl::Status status =
      context_.Step(rm_, NewQueues{LoadConfig(queues)}, now_, out).fault;
  Settle(rm_);
  return status;
}

void TestCluster::Reload(const std::string& queues) {
  Require(TryReload(queues));
}

void TestCluster::Advance(absl::Duration duration) {
  const absl::Time end = now_ + duration;
  for (;;) {
    std::optional<std::pair<absl::Time, std::string>> next;
    for (const Registration* registration : context_.Registrations()) {
      const auto deadline = context_.NextDeadline(registration->rm);
      if (deadline.has_value() && (!next || *deadline < next->first)) {
        next.emplace(*deadline, registration->rm);
      }
    }
    if (!next.has_value() || next->first > end) break;
    now_ = std::max(now_, next->first);
    Settle(next->second);
  }
  now_ = end;
  const size_t announced = heard_.size();
  for (const Registration* registration : context_.Registrations()) {
    Settle(registration->rm);
  }
  for (size_t i = announced; i < heard_.size(); ++i) {
    ADD_FAILURE() << "no deadline announced this: " << Render(heard_[i].reply);
  }
}

void TestCluster::Send(Input event) {
  Prepare(event);
  Output out;
  context_.Step(rm_, std::move(event), now_, out);
  Settle(rm_, std::move(out));
}

void TestCluster::Send(NodeEntry entry) {
  Send(NodeUpdate{.nodes = {std::move(entry)}});
}

void TestCluster::Send(NewApplication entry) {
  Send(ApplicationUpdate{.added = {std::move(entry)}});
}

void TestCluster::Send(AllocationEntry entry) {
  Send(AllocationUpdate{.allocations = {std::move(entry)}});
}

void TestCluster::Send(ReleaseEntry entry) {
  Send(AllocationUpdate{.releases = {std::move(entry)}});
}

void TestCluster::AddNode(const std::string& id, const std::string& capacity,
                          const NodeOptions& options) {
  const size_t from = heard_.size();
  Send(MakeNode(id, capacity, options));
  DropAcceptance(from, "accepted node " + id);
}

void TestCluster::AddApp(const std::string& id, const std::string& queue,
                         const AppOptions& options) {
  const size_t from = heard_.size();
  Send(MakeApp(id, queue, options));
  DropAcceptance(from, "accepted app " + id);
}

std::string TestCluster::Submit(const std::string& id, const std::string& queue,
                                const AppOptions& options) {
  const size_t from = heard_.size();
  Send(MakeApp(id, queue, options));
  if (heard_.size() == from + 1 &&
      std::holds_alternative<ApplicationRejected>(heard_.back().reply)) {
    heard_.pop_back();
    return "rejected";
  }
  DropAcceptance(from, "accepted app " + id);
  return app(id).queue;
}

void TestCluster::ChangeNode(const std::string& id, NodeAction action) {
  Send(NodeEntry{.id = id, .action = action});
}

void TestCluster::ResizeNode(const std::string& id,
                             const std::string& capacity) {
  Send(NodeEntry{
      .id = id, .action = NodeAction::kUpdate, .capacity = Amounts(capacity)});
}

void TestCluster::RemoveApp(const std::string& id) {
  Send(ApplicationUpdate{.removed = {{.id = id}}});
}

void TestCluster::Ask(const std::string& app, const std::string& key,
                      const std::string& size, const AskOptions& options) {
  Send(MakeAsk(app, key, size, options, now_));
}

void TestCluster::AskMany(const std::string& app, int count,
                          const std::string& size, const AskOptions& options) {
  AllocationUpdate update;
  for (int i = 1; i <= count; ++i) {
    update.allocations.push_back(
        MakeAsk(app, absl::StrCat("k", i), size, options, now_));
  }
  Send(std::move(update));
}

void TestCluster::Replay(const std::string& app, const std::string& key,
                         const std::string& node, const std::string& size,
                         const AskOptions& options) {
  Send(MakeReplay(app, key, node, size, options, now_));
}

void TestCluster::Release(const std::string& app, const std::string& key,
                          Termination termination) {
  Send(
      ReleaseEntry{.application = app, .key = key, .termination = termination});
}

Lines TestCluster::Take() { return TakeLines(/*with_states=*/false); }

Lines TestCluster::TakeWithStates() { return TakeLines(/*with_states=*/true); }

std::vector<Reply> TestCluster::TakeReplies() {
  std::vector<Reply> replies;
  for (Heard& heard : std::exchange(heard_, {})) {
    replies.push_back(std::move(heard.reply));
  }
  return replies;
}

Lines TestCluster::TakeLookUps() { return std::exchange(look_ups_, {}); }

QueueView TestCluster::queue(const std::string& path) {
  return Existing(ViewQueue(partition(), path), "queue " + path);
}

NodeView TestCluster::node(const std::string& id) {
  return Existing(ViewNode(partition(), id), "node " + id);
}

ApplicationView TestCluster::app(const std::string& id) {
  return Existing(ViewApplication(partition(), id), "application " + id);
}

Partition& TestCluster::partition() {
  const std::string name = QualifyPartition(rm_, partition_);
  const Partition* found = context_.FindPartition(name);
  if (found == nullptr) throw std::runtime_error("there is no " + name);
  return Mutable(*found);
}

bool TestCluster::HasQueue(const std::string& path) {
  return ViewQueue(partition(), path).has_value();
}

std::string TestCluster::Usage(const std::string& path) {
  return FormatResource(queue(path).allocated);
}

std::string TestCluster::Pending(const std::string& path) {
  return FormatResource(queue(path).pending);
}

std::string TestCluster::Free(const std::string& node_id) {
  return FormatResource(node(node_id).available);
}

std::string TestCluster::WhyPending(const std::string& app_id,
                                    const std::string& key) {
  const ApplicationView view = app(app_id);
  for (const AllocationView& ask : view.asks) {
    if (ask.key == key) return ask.obstacle;
  }
  throw std::runtime_error(absl::StrCat(app_id, "/", key, " is not pending"));
}

std::string TestCluster::Explained(const std::string& app_id) {
  const Explanation explanation =
      Explain(partition(), app_id, "", now_).value();
  std::string text;
  for (const Wait& wait : explanation.waits)
    absl::StrAppend(&text, wait.reason.code, ": ", wait.reason.message, "\n");
  return text;
}

Lines TestCluster::Books() {
  Lines lines;
  for (const std::string& path : QueuePaths(partition())) {
    lines.push_back(Describe(queue(path)));
  }
  for (const std::string& id : NodeIds(partition())) {
    lines.push_back(Describe(node(id)));
  }
  for (const std::string& id : ApplicationIds(partition())) {
    Describe(app(id), lines);
  }
  for (const std::string& line : Render(ViewUsers(partition()))) {
    lines.push_back("user " + line);
  }
  for (const std::string& line : Render(ViewGroups(partition()))) {
    lines.push_back("group " + line);
  }
  std::ranges::sort(lines);
  return lines;
}

void TestCluster::Qualify(std::string& name) const {
  name = QualifyPartition(rm_, name.empty() ? partition_ : name);
}

void TestCluster::Prepare(AllocationEntry& entry) {
  Qualify(entry.partition);
  if (!entry.id.empty()) aliases_.try_emplace(entry.id, entry.id);
}

absl::Status TestCluster::TrySet(ControlKind kind, const std::string& name,
                                 std::optional<ControlTerms> terms) {
  const absl::StatusOr<Control> control =
      ResolveControl(context_.Partitions(), context_.controls(),
                     {{"", kind, name}, std::move(terms)});
  if (control.ok()) Send(*control);
  return control.status();
}

void TestCluster::Set(ControlKind kind, const std::string& name,
                      const ControlTerms& terms) {
  Require(TrySet(kind, name, terms));
}

void TestCluster::Lift(ControlKind kind, const std::string& name) {
  Require(TrySet(kind, name, std::nullopt));
}

void TestCluster::Prepare(Input& event) {
  if (auto* work = std::get_if<AllocationUpdate>(&event)) {
    for (AllocationEntry& entry : work->allocations) Prepare(entry);
    for (ReleaseEntry& entry : work->releases) {
      Qualify(entry.partition);
      if (made_up_ids_.contains(entry.id)) entry.id = made_up_ids_[entry.id];
    }
  } else if (auto* apps = std::get_if<ApplicationUpdate>(&event)) {
    for (NewApplication& entry : apps->added) Qualify(entry.partition);
    for (RemovedApplication& entry : apps->removed) Qualify(entry.partition);
  } else if (auto* nodes = std::get_if<NodeUpdate>(&event)) {
    for (NodeEntry& entry : nodes->nodes) {
      Qualify(entry.partition);
      for (AllocationEntry& existing : entry.existing) Prepare(existing);
    }
  }
}

void TestCluster::Settle(const std::string& rm, Output out) {
  Audit();
  if (!context_.Step(rm, DecideNow{kSteps}, now_, out).at_rest ||
      context_.NextDeadline(rm).value_or(absl::InfiniteFuture()) <= now_) {
    throw std::runtime_error("the scheduler does not come to rest");
  }
  Audit();
  for (Reply& reply : out.replies) {
    const std::string* id = IdOf(reply);
    if (id != nullptr && !id->empty() && !aliases_.contains(*id)) {
      const std::string alias = absl::StrCat("#", made_up_ids_.size() + 1);
      aliases_[*id] = alias;
      made_up_ids_[alias] = *id;
    }
    heard_.push_back({.rm = rm, .reply = std::move(reply)});
  }
  look_ups_.insert(look_ups_.end(), out.user_look_ups.begin(),
                   out.user_look_ups.end());
  token_requests_.insert(token_requests_.end(), out.token_requests.begin(),
                         out.token_requests.end());
}

void TestCluster::Audit() {
  for (const Partition* each : context_.Partitions()) {
    const Lines faults = CheckInvariants(*each);
    if (!faults.empty()) throw std::runtime_error(absl::StrJoin(faults, "\n"));
  }
}

void TestCluster::DropAcceptance(size_t from, const std::string& line) {
  const std::string answer =
      from < heard_.size() ? Render(heard_[from].reply) : "no answer";
  if (answer != line) {
    throw std::runtime_error(absl::StrCat("wanted ", line, ", got ", answer));
  }
  heard_.erase(heard_.begin() + static_cast<std::ptrdiff_t>(from));
}

Lines TestCluster::TakeLines(bool with_states) {
  Lines lines;
  for (auto& [rm, reply] : std::exchange(heard_, {})) {
    if (!with_states && std::holds_alternative<ApplicationUpdated>(reply)) {
      continue;
    }
    std::string* id = IdOf(reply);
    if (id != nullptr && !id->empty()) *id = aliases_.at(*id);
    lines.push_back((rm == "rm" ? "" : rm + ": ") + Render(reply));
  }
  return lines;
}

}  // namespace berth::testing
