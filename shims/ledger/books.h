#ifndef BERTH_SHIMS_LEDGER_BOOKS_H_
#define BERTH_SHIMS_LEDGER_BOOKS_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "shims/ledger/request_sink.h"
#include "si-proto/shim.pb.h"

// What a Ledger holds: all that the shim has said, and all that it was told.
//
// Requests are numbered as the server numbers them. A record's `since` is the
// request that began it, so a notice with a lower `handled` is about an earlier
// holder of its name.
namespace berth::client {

inline constexpr char kNodePartition[] = "si/node-partition";
inline constexpr char kNodeRemoved[] = "its node was removed";
// Starts the keys of the client's own allocations, which the shim never sees.
inline constexpr absl::string_view kOwnKey = "berth-stand-in-";
// A change may yet be rejected, so this many are kept apart from the rest.
inline constexpr size_t kUndoDepth = 4;

struct Application;
struct Partition;

// One entry that the shim sent for a piece of work.
struct Version {
  uint64_t number = 0;
  // An AllocationAsk for a counted ask, else an Allocation. Serialized, it
  // takes a tenth of the memory.
  std::string bytes;
  // Where it puts the work, until that has been echoed.
  std::string node;
  // What is still pending of a counted ask.
  int32_t count = 1;
  // The request that cancels it, should it be pending by then.
  uint64_t cancelled_by = 0;
};

// An ask, an allocation, or work of another scheduler.
struct Work {
  // The last two are of the older dialect: a placement and its ask.
  enum class Kind { kKeyed, kById, kCounted };

  Application* application = nullptr;
  Kind kind = Kind::kKeyed;
  std::string key;
  std::string id;
  uint64_t serial = 0;
  uint64_t since = 0;
  // Unix seconds.
  int64_t created = 0;
  // Likewise, when it ceased to be pending. Unset for work that came as a
  // replay, whose own tags say that.
  std::optional<int64_t> started;
  // Never empty. The first has the terms; the others change size and node.
  absl::InlinedVector<Version, 1> versions;
  // Where the shim knows it to be.
  std::string placed_on;
  // Where it is once all versions have been applied. Empty if it is pending.
  std::string node;
  bool placeholder = false;
  bool foreign = false;
  bool reported_unschedulable = false;
  // Whether the server has placed it, unheard, where a replay takes it from.
  bool placed_unheard = false;
  // The release that the shim has been asked to confirm, if any.
  si::v1::TerminationType recall = si::v1::UNKNOWN_TERMINATION_TYPE;
};

using WorkMap = absl::node_hash_map<std::string, Work>;

// One that is not `live` only holds work that names it: foreign work, under the
// empty id, and entries that wait for it or for their rejection.
struct Application {
  struct Life {
    si::v1::AddApplicationRequest request;
    bool live = false;
    bool accepted = false;
    uint64_t serial = 0;
    uint64_t since = 0;
    // The last that the shim was told.
    std::string state;
    // Changes of state up to this request only retrace old ones.
    uint64_t quiet_until = 0;
    // Whether work has left in a way that completes an empty application.
    bool released = false;
    // Whether a placeholder has left, so that the rest are no whole gang.
    bool thinned = false;
  };

  bool empty() const { return keyed.empty() && by_id.empty() && asks.empty(); }

  Partition* partition = nullptr;
  std::string id;
  Life life;
  WorkMap keyed;
  WorkMap by_id;
  WorkMap asks;
  // Ids sent as replays. Their echoes look like placements of a counted ask.
  absl::flat_hash_set<std::string> echoes;
};

struct Node {
  struct Update {
    uint64_t number = 0;
    si::v1::NodeInfo info;
  };

  si::v1::NodeInfo info;
  std::vector<Update> updates;
  uint64_t serial = 0;
  uint64_t since = 0;
  bool drained = false;
};

struct Partition {
  // As responses write it.
  std::string qualified_name;
  absl::node_hash_map<std::string, Node> nodes;
  absl::node_hash_map<std::string, Application> applications;
  // By Work::node, which need not be known.
  absl::flat_hash_map<std::string, absl::flat_hash_set<Work*>> residents;
};

// A node or application that the server has yet to accept or reject.
struct Awaited {
  std::string partition;
  uint64_t serial = 0;
  uint64_t number = 0;
  // Whether the shim has had its answer from an earlier server.
  bool answered = false;
};

struct AwaitedMap {
  void Add(const std::string& id, Awaited awaited) {
    by_id[id].push_back(std::move(awaited));
    ++size;
  }

  // Oldest first. Answers name no partition.
  absl::flat_hash_map<std::string, std::vector<Awaited>> by_id;
  size_t size = 0;
};

// An answer that follows from the books alone. The shim gets it when the server
// has handled request `number`, or after a break.
struct Owed {
  uint64_t number = 0;
  v1::Notice notice;
};

// A placeholder that the shim has given up for a real ask, whose placement has
// not come yet. After a break, it is replayed to keep the room for that ask.
struct StandIn {
  si::v1::Allocation entry;
  uint64_t application_serial = 0;
  uint64_t node_serial = 0;
  // Of the confirmation.
  uint64_t number = 0;
};

// Of a node, until the server has handled it.
struct Removal {
  uint64_t number = 0;
  std::string node;
};

// A placement that was taken back into its counted ask, until the server has
// handled that. It may have ended the placement first.
struct Return {
  uint64_t number = 0;
  std::string application;
  std::string id;
};

// Keyed asks that were cancelled, until the server has handled that. It may
// have placed them first, and cancelling frees no placement.
class Cancellations {
 public:
  void Add(uint64_t number, Work ask);
  // Oldest first. None, unless the server has handled the first.
  std::vector<Work> Take(const Application& application, const std::string& key,
                         uint64_t handled);
  void DropUpTo(uint64_t handled);

 private:
  // The application's serial, and the key.
  using Name = std::pair<uint64_t, std::string>;

  // One that was taken has no versions.
  std::multimap<Name, Work> asks_;
  std::multimap<uint64_t, decltype(asks_)::iterator> by_number_;
};

struct Books {
  // `name` is as in a request or a response.
  Partition* FindPartition(absl::string_view name);
  Partition& EnsurePartition(absl::string_view name);
  Application* FindApplication(absl::string_view partition,
                               absl::string_view id);
  void DropEmptyPartitions();
  // Forgets the removals, returns and cancellations up to that request, which
  // nothing can cross any more.
  void DropCrossable(uint64_t last);

  // Each gives the request the next number.
  void Send(const si::v1::AllocationRequest& request);
  void Send(const si::v1::ApplicationRequest& request);
  void Send(const si::v1::NodeRequest& request);
  // That of the request being made.
  uint64_t next() const { return sent + 1; }

  // The notice of that kind which is owed for the request being made.
  v1::Notice& Owe(v1::Notice::KindCase kind);

  std::string rm;
  RequestSink& sink;
  // As of the last request, notice or replay.
  absl::Time now;
  uint64_t sent = 0;
  // Of the last notice.
  uint64_t handled = 0;
  uint64_t serials = 0;
  // The requests that opened the nodes after the last replay.
  uint64_t opening_first = 0;
  uint64_t opening_last = 0;

  // By bare name.
  std::map<std::string, Partition, std::less<>> partitions;
  AwaitedMap awaited_nodes;
  AwaitedMap awaited_applications;
  std::deque<Owed> owed;
  std::deque<Removal> removals;
  std::deque<Return> returns;
  Cancellations cancellations;
  // Confirmed, in that order; and replayed but not yet recalled, by key.
  std::deque<StandIn> confirmed;
  std::map<std::string, StandIn> standing;
  // Applications that were Failing at a break, which the server does not know.
  std::map<uint64_t, Application*> failing;
};

template <typename Map>
auto* FindIn(Map& map, absl::string_view name) {
  const auto found = map.find(name);
  return found == map.end() ? nullptr : &found->second;
}

// The last that the server had handled, or the end.
template <typename Changes>
auto LastHandled(const Books& books, Changes& changes) {
  auto last = changes.end();
  for (auto next = changes.begin(); next != changes.end(); ++next) {
    if (next->number <= books.handled) last = next;
  }
  return last;
}

// 1.4 calls it UUID and 1.5 allocationID.
template <typename Message>
const std::string& IdOf(const Message& message) {
  return message.allocationid().empty() ? message.uuid()
                                        : message.allocationid();
}

absl::string_view PartitionOf(const si::v1::NodeInfo& info);
// Folds the oldest update into `info`.
void FoldUpdate(Node& node);

Application& EnsureApplication(Partition& partition, const std::string& id);
// Forgets it if it is neither live nor holds work.
void DropIfUnused(Application& application);
// Whether the server had it, in this life, as of `books.handled`.
bool IsKnown(const Books& books, const Application* application);
// The shim has ended some of its work.
void NoteReleased(Application& application);
// Both are in the order of arrival.
std::vector<Work*> AllWork(Application& application);
std::vector<Work*> ResidentsOf(Partition& partition, const std::string& node);

// The caller adds the first version.
Work& AddWork(Books& books, Application& application, Work::Kind kind,
              const std::string& key, const std::string& id);
// The id if there is one, else the key. Never a counted ask.
Work* FindWork(Application& application, const std::string& key,
               const std::string& id);
// Whether the version is a replay that found its node, or would. One that had
// to wait for it may have been rejected by the time that the node came.
bool FindsItsNode(const Work& work, const Version& version);
// Whether it is an ask, but for replays that may not find their nodes.
bool StaysPending(const Work& work);
// Call it after changing `placed_on` or the versions.
void Relocate(Work& work);
// It has lost its room, and request `since` begins it again.
void BeginAnew(Work& work, uint64_t since);
// Cancels the pending ask that the versions before `end` make, as request
// `number` does. Any further versions begin the work anew.
void CancelVersions(Books& books, Work& work, const Version* end,
                    uint64_t number);
// Makes one of the first two versions.
void FoldVersion(Work& work);
void Erase(Work& work);

void DescribeRelease(const Work& work, si::v1::TerminationType type,
                     const char* message, si::v1::AllocationRelease& release);

}  // namespace berth::client

#endif  // BERTH_SHIMS_LEDGER_BOOKS_H_
