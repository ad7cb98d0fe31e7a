#include "shims/ledger/replay.h"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "shims/ledger/entries.h"
#include "shims/ledger/stand_ins.h"

namespace berth::client {
namespace {

// Gathers entries into requests of about 1 MiB, which have the number
// `books.next()` while they are filled.
template <typename Request>
class Batch {
 public:
  explicit Batch(Books& books) : books_(books) {}

  // The request for an entry of that size.
  Request& Add(size_t bytes) {
    constexpr size_t kBatchBytes = size_t{1} << 20;
    constexpr size_t kEntryOverhead = 64;
    if (bytes_ + bytes > kBatchBytes) Flush();
    bytes_ += bytes + kEntryOverhead;
    return request_;
  }

  void Flush() {
    if (std::exchange(bytes_, 0) == 0) return;
    books_.Send(request_);
    request_.Clear();
  }

 private:
  Books& books_;
  Request request_;
  size_t bytes_ = 0;
};

using Serials = absl::flat_hash_set<uint64_t>;

// Returns those that the shim awaits, and that are still in the books. The
// others have been removed since, so their verdict no longer matters.
template <typename Accept>
Serials SettleAwaited(AwaitedMap& map, const Serials& live, Accept accept) {
  Serials unanswered;
  std::map<uint64_t, std::string> removed;
  for (const auto& [id, list] : std::exchange(map, {}).by_id) {
    for (const Awaited& awaited : list) {
      if (awaited.answered) continue;
      if (live.contains(awaited.serial)) {
        unanswered.insert(awaited.serial);
      } else {
        removed.emplace(awaited.serial, id);
      }
    }
  }
  for (const auto& [serial, id] : removed) accept(id);
  return unanswered;
}

// The last server said that the gang had timed out, and may have got no
// further.
void FinishTimeout(Books& books, Application& application) {
  Application::Life& life = application.life;
  const bool fails = life.state == "Failing";
  if (fails) books.failing.emplace(life.serial, &application);
  life.request.clear_placeholderask();
  si::v1::AllocationResponse response;
  for (Work* work : AllWork(application)) {
    if ((!fails && !work->placeholder) ||
        work->recall != si::v1::UNKNOWN_TERMINATION_TYPE)
      continue;
    constexpr char kTimedOut[] = "the placeholders timed out";
    if (work->kind == Work::Kind::kCounted) {
      auto& release = *response.add_releasedasks();
      release.set_partitionname(application.partition->qualified_name);
      release.set_applicationid(application.id);
      release.set_allocationkey(work->key);
      release.set_terminationtype(si::v1::TIMEOUT);
      release.set_message(kTimedOut);
    } else {
      DescribeRelease(*work, si::v1::TIMEOUT, kTimedOut,
                      *response.add_released());
    }
    work->recall = si::v1::TIMEOUT;
    if (work->node.empty()) Erase(*work);
  }
  if (response.released_size() + response.releasedasks_size() > 0)
    *books.owed.emplace_back().notice.mutable_allocations() = response;
  if (fails || !application.empty()) return;
  life.state = "Accepted";
  auto& update =
      *books.owed.emplace_back().notice.mutable_applications()->add_updated();
  update.set_applicationid(application.id);
  update.set_state(life.state);
  update.set_statetransitiontimestamp(absl::ToUnixNanos(books.now));
  update.set_message("goes on without placeholders");
}

void AddTo(si::v1::Resource& total, const si::v1::Resource& size,
           int64_t count) {
  for (const auto& [type, amount] : size.resources()) {
    si::v1::Quantity& sum = (*total.mutable_resources())[type];
    int64_t value = 0;
    if (__builtin_mul_overflow(amount.value(), count, &value) ||
        __builtin_add_overflow(value, sum.value(), &value))
      value = std::numeric_limits<int64_t>::max();
    sum.set_value(std::max(value, sum.value()));
  }
}

// A gang that has lost placeholders would never again add up to its
// placeholderAsk, so what is left of it becomes the gang.
si::v1::Resource RemainingGang(Application& application) {
  si::v1::Resource total;
  for (const Work* work : AllWork(application)) {
    if (!work->placeholder) continue;
    const Version& version = work->versions.back();
    if (work->kind == Work::Kind::kCounted) {
      si::v1::AllocationAsk ask;
      ask.ParseFromString(version.bytes);
      AddTo(total, ask.resourceask(), version.count);
    } else {
      si::v1::Allocation entry;
      entry.ParseFromString(version.bytes);
      AddTo(total, entry.resourceperalloc(), 1);
    }
  }
  return total;
}

void Force(si::v1::AddApplicationRequest& entry) {
  constexpr char kForce[] = "application.create.force";
  auto& tags = *entry.mutable_tags();
  for (auto tag = tags.begin(); tag != tags.end();) {
    tag = absl::EqualsIgnoreCase(tag->first, kForce) ? tags.erase(tag)
                                                     : std::next(tag);
  }
  tags[kForce] = "true";
}

// One run of Replay().
class Replayer {
 public:
  explicit Replayer(Books& books) : books_(books) {
    for (auto& [name, partition] : books.partitions) {
      for (auto& [id, node] : partition.nodes) nodes_.push_back(&node);
      for (auto& [id, application] : partition.applications)
        applications_.push_back(&application);
    }
    std::ranges::sort(nodes_, {}, &Node::serial);
    std::ranges::sort(applications_, {}, [](const Application* application) {
      return std::tie(application->life.serial, application->id);
    });
  }

  void Run() {
    // 1. What is owed for the past.
    SettleAnswers();
    std::vector<Work*> all;
    for (Application* application : applications_) {
      const std::string& state = application->life.state;
      if (state == "Resuming" || state == "Failing")
        FinishTimeout(books_, *application);
      application->echoes.clear();
      for (Work* work : AllWork(*application)) all.push_back(work);
    }
    std::ranges::sort(all, {}, &Work::serial);
    for (Owed& owed : books_.owed) owed.number = 0;
    RaiseStandIns(books_);

    // 2. What takes room, on drained nodes.
    SendNodes();
    SendApplications();
    for (const auto& [key, stand_in] : books_.standing) {
      *allocations_.Add(stand_in.entry.ByteSizeLong()).add_allocations() =
          stand_in.entry;
    }
    SendWork(all, /*placed=*/true);
    RetraceCompleting();

    // 3. An application may wait for a user look-up, and its work with it. Even
    // a drained node takes a pinned ask, so the asks wait too.
    AwaitApplications();
    SendWork(all, /*placed=*/false);
    OpenNodes();
  }

 private:
  void SettleAnswers() {
    Serials live;
    for (const Node* node : nodes_) live.insert(node->serial);
    for (const Application* one : applications_) live.insert(one->life.serial);
    v1::Notice nodes;
    v1::Notice applications;
    unanswered_nodes_ =
        SettleAwaited(books_.awaited_nodes, live, [&](const std::string& id) {
          nodes.mutable_nodes()->add_accepted()->set_nodeid(id);
        });
    SettleAwaited(books_.awaited_applications, live,
                  [&](const std::string& id) {
                    applications.mutable_applications()
                        ->add_accepted()
                        ->set_applicationid(id);
                  });
    if (applications.has_applications())
      books_.owed.push_front({.notice = std::move(applications)});
    if (nodes.has_nodes()) books_.owed.push_front({.notice = std::move(nodes)});
  }

  // A change that may yet be rejected goes in a request of its own, so that its
  // rejection undoes nothing else.
  void SendNodes() {
    Batch<si::v1::NodeRequest> batch(books_);
    for (Node* node : nodes_) {
      while (!node->updates.empty() && node->updates[0].number < books_.handled)
        FoldUpdate(*node);
      si::v1::NodeInfo& entry =
          *batch.Add(node->info.ByteSizeLong()).add_nodes();
      entry = node->info;
      entry.set_action(si::v1::NodeInfo::CREATE_DRAIN);
      node->since = books_.next();
      books_.awaited_nodes.Add(
          entry.nodeid(),
          {.partition = std::string(PartitionOf(entry)),
           .serial = node->serial,
           .number = node->since,
           .answered = !unanswered_nodes_.contains(node->serial)});
    }
    batch.Flush();
    for (Node* node : nodes_) {
      for (Node::Update& update : node->updates) {
        *batch.Add(0).add_nodes() = update.info;
        update.number = books_.next();
        batch.Flush();
      }
    }
  }

  void SendApplications() {
    Batch<si::v1::ApplicationRequest> batch(books_);
    for (Application* application : applications_) {
      Application::Life& life = application->life;
      if (!life.live) continue;
      auto& entry = *batch.Add(life.request.ByteSizeLong()).add_new_();
      entry = life.request;
      if (life.accepted) Force(entry);
      if (life.thinned && entry.has_placeholderask())
        *entry.mutable_placeholderask() = RemainingGang(*application);
      life.since = books_.next();
      life.quiet_until = 0;
      books_.awaited_applications.Add(
          application->id, {.partition = application->partition->qualified_name,
                            .serial = life.serial,
                            .number = life.since,
                            .answered = life.accepted});
    }
    batch.Flush();
  }

  void SendWork(const std::vector<Work*>& all, bool placed) {
    std::vector<Work*> changed;
    for (Work* work : all) {
      if (work->node.empty() == placed) continue;
      auto& versions = work->versions;
      // A move to an unknown node is rejected only after a while.
      while (versions.size() > 1 && versions[1].number < books_.handled &&
             (versions[1].node.empty() || work->foreign))
        FoldVersion(*work);
      SendVersion(*work, versions[0]);
      work->since = versions[0].number;
      work->placed_unheard = false;
      if (versions.size() > 1) changed.push_back(work);
    }
    allocations_.Flush();
    for (Work* work : changed) {
      for (size_t i = 1; i < work->versions.size(); ++i) {
        SendVersion(*work, work->versions[i]);
        allocations_.Flush();
      }
    }
  }

  void SendVersion(Work& work, Version& version) {
    si::v1::AllocationRequest& request = allocations_.Add(version.bytes.size());
    version.number = books_.next();
    version.cancelled_by = 0;
    const std::string& partition = work.application->partition->qualified_name;
    const google::protobuf::MapPair<std::string, std::string> age(
        "creationTime", absl::StrCat(work.created));
    if (work.kind == Work::Kind::kCounted) {
      si::v1::AllocationAsk& ask = *request.add_asks();
      ask.ParseFromString(version.bytes);
      ask.set_partitionname(partition);
      ask.set_maxallocations(version.count);
      ask.mutable_tags()->insert(age);
      return;
    }
    si::v1::Allocation& entry = *request.add_allocations();
    entry.ParseFromString(version.bytes);
    entry.set_partitionname(partition);
    entry.set_nodeid(version.node);
    // Foreign work needs a node in every entry, and other work in the first.
    if (version.node.empty() && work.foreign) {
      entry.set_nodeid(work.node);
    } else if (version.node.empty() && &version == work.versions.data()) {
      entry.set_nodeid(work.placed_on);
    }
    entry.mutable_allocationtags()->insert(age);
    // Or else the time that it waited would count against its time limit.
    if (work.started.has_value() && !entry.nodeid().empty()) {
      (*entry.mutable_allocationtags())["berth.io/started"] =
          absl::StrCat(*work.started);
    }
    if (work.kind == Work::Kind::kById)
      work.application->echoes.insert(work.id);
  }

  // Only a release makes an application Completing, and so Completed. One that
  // has had its last is given something to release.
  void RetraceCompleting() {
    std::vector<Application*> quiet;
    for (Application* application : applications_) {
      const Application::Life& life = application->life;
      const bool completing = life.state == "Completing";
      if (!completing && !(life.released && application->empty())) continue;
      const std::vector<Work*> all = AllWork(*application);
      if (!life.live || std::ranges::any_of(all, [](const Work* work) {
            return !work->placeholder && !work->node.empty();
          }))
        continue;
      if (completing) quiet.push_back(application);

      si::v1::AllocationRequest& request =
          allocations_.Add(2 * life.request.ByteSizeLong());
      si::v1::Allocation& entry = *request.add_allocations();
      entry.set_partitionname(application->partition->qualified_name);
      entry.set_applicationid(application->id);
      entry.set_allocationkey(std::string(kOwnKey));
      (*entry.mutable_resourceperalloc()->mutable_resources())["vcore"]
          .set_value(1);
      // While placeholders remain, it has to be an allocation.
      for (const Work* work : all) {
        if (!work->node.empty()) entry.set_nodeid(work->node);
      }
      auto& release = *request.mutable_releases()->add_allocationstorelease();
      release.set_partitionname(entry.partitionname());
      release.set_applicationid(entry.applicationid());
      release.set_allocationkey(entry.allocationkey());
    }
    allocations_.Flush();
    for (Application* one : quiet) one->life.quiet_until = books_.sent;
  }

  void AwaitApplications() {
    std::vector<std::string> ids;
    for (const Application* application : applications_) {
      if (application->life.live) ids.push_back(application->id);
    }
    books_.sink.AwaitApplications(ids);
  }

  void OpenNodes() {
    books_.opening_first = books_.next();
    Batch<si::v1::NodeRequest> batch(books_);
    for (const Node* node : nodes_) {
      if (node->drained) continue;
      const absl::string_view partition = PartitionOf(node->info);
      si::v1::NodeInfo& entry =
          *batch.Add(node->info.nodeid().size() + partition.size()).add_nodes();
      entry.set_nodeid(node->info.nodeid());
      entry.set_action(si::v1::NodeInfo::DRAIN_TO_SCHEDULABLE);
      if (!partition.empty())
        (*entry.mutable_attributes())[kNodePartition] = std::string(partition);
    }
    batch.Flush();
    books_.opening_last = books_.sent;
  }

  Books& books_;
  std::vector<Node*> nodes_;
  std::vector<Application*> applications_;
  Serials unanswered_nodes_;
  Batch<si::v1::AllocationRequest> allocations_{books_};
};

}  // namespace

void Replay(Books& books) {
  books.DropEmptyPartitions();
  Replayer(books).Run();
  books.handled = 0;
  EndFailedApplications(books);
}

}  // namespace berth::client
