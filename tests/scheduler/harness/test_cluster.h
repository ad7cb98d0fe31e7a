#ifndef BERTH_TESTS_SCHEDULER_HARNESS_TEST_CLUSTER_H_
#define BERTH_TESTS_SCHEDULER_HARNESS_TEST_CLUSTER_H_

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "scheduler/cluster_context.h"
#include "scheduler/views/views.h"
#include "tests/scheduler/harness/entries.h"
#include "tests/scheduler/harness/transcript.h"

namespace berth::testing {

// A ClusterContext with a hand-moved clock. Each event is applied, scheduled to
// rest, and followed by a check of the invariants; the replies collect until
// they are taken.
//
// What a scenario cannot go on from, such as a view of a queue that does not
// exist, throws and so fails the test.
class TestCluster {
 public:
  // Registers the RM `rm` with this queues.yaml.
  explicit TestCluster(const std::string& queues = Queues("{name: default}"),
                       SchedulerOptions options = {}, ShimOffers offers = {});

  // Makes this the RM and the partition of all that follows.
  void Use(const std::string& rm, const std::string& partition = "default");
  absl::Status Register(const std::string& rm, const std::string& queues);
  absl::Status TryReload(const std::string& queues);
  void Reload(const std::string& queues);

  // Stops at each deadline on the way. Fails the test if something happens at a
  // time that NextDeadline() did not announce.
  void Advance(absl::Duration duration);
  absl::Time now() const { return now_; }

  // One request. Partition names are qualified here; an empty one is that in
  // use.
  void Send(Input event);
  void Send(NodeEntry entry);
  void Send(NewApplication entry);
  void Send(AllocationEntry entry);
  void Send(ReleaseEntry entry);

  // As an administrator would. Without terms it lifts the control.
  absl::Status TrySet(ControlKind kind, const std::string& name,
                      std::optional<ControlTerms> terms);
  void Set(ControlKind kind, const std::string& name,
           const ControlTerms& terms = {.by = "ann", .reason = "why"});
  void Lift(ControlKind kind, const std::string& name);

  // These two must be accepted, and leave that out of the transcript.
  void AddNode(const std::string& id, const std::string& capacity,
               const NodeOptions& options = {});
  void AddApp(const std::string& id, const std::string& queue = "root.default",
              const AppOptions& options = {});

  // The path of the queue that takes the application, or `rejected`. Leaves the
  // answer out of the transcript.
  std::string Submit(const std::string& id, const std::string& queue,
                     const AppOptions& options = {});

  void ChangeNode(const std::string& id, NodeAction action);
  void ResizeNode(const std::string& id, const std::string& capacity);
  void RemoveApp(const std::string& id);
  void Ask(const std::string& app, const std::string& key,
           const std::string& size = "vcore=1", const AskOptions& options = {});
  // Asks with the keys k1 to k`count`, in one request.
  void AskMany(const std::string& app, int count,
               const std::string& size = "vcore=1",
               const AskOptions& options = {});
  void Replay(const std::string& app, const std::string& key,
              const std::string& node, const std::string& size = "vcore=1",
              const AskOptions& options = {});
  void Release(const std::string& app, const std::string& key,
               Termination termination = Termination::kStoppedByRm);

  // Each of these empties the transcript. The lines are those of Render(), with
  // `RM: ` in front for any RM but `rm`. Ids that the scheduler made up read
  // #1, #2 and so on, and a release may name them so. Take() leaves out changes
  // of application state.
  Lines Take();
  Lines TakeWithStates();
  std::vector<Reply> TakeReplies();
  // The users whose groups were asked for.
  Lines TakeLookUps();
  std::vector<TokenRequest> TakeTokenRequests() {
    return std::exchange(token_requests_, {});
  }

  QueueView queue(const std::string& path);
  NodeView node(const std::string& id);
  ApplicationView app(const std::string& id);
  Partition& partition();
  ClusterContext& context() { return context_; }

  bool HasQueue(const std::string& path);
  // Of a queue, as `vcore=2,memory=4Gi`.
  std::string Usage(const std::string& path = "root");
  std::string Pending(const std::string& path = "root");
  // Of a node, in the same form.
  std::string Free(const std::string& node_id);
  // What the ask waits for.
  std::string WhyPending(const std::string& app_id, const std::string& key);
  // `CODE: MESSAGE` for each wait that `explain` gives, a line each.
  std::string Explained(const std::string& app_id);
  // The partition's queues, nodes, live applications, users and groups, without
  // times or history: what a restart and a replay must bring back.
  Lines Books();

 protected:
  // Decides until it is at rest, and adds what has come of that, and `out`, to
  // the transcript.
  void Settle(const std::string& rm, Output out = {});

 private:
  struct Heard {
    std::string rm;
    Reply reply;
  };

  void Prepare(Input& event);
  void Qualify(std::string& name) const;
  void Prepare(AllocationEntry& entry);

  void Audit();
  void DropAcceptance(size_t from, const std::string& line);
  Lines TakeLines(bool with_states);

  ClusterContext context_;
  ShimOffers offers_;
  absl::Time now_ = kStart;
  std::string rm_ = "rm";
  std::string partition_ = "default";
  std::vector<Heard> heard_;
  Lines look_ups_;
  std::vector<TokenRequest> token_requests_;
  // How each allocation id reads in the transcript.
  std::map<std::string, std::string> aliases_;
  std::map<std::string, std::string> made_up_ids_;
};

}  // namespace berth::testing

#endif  // BERTH_TESTS_SCHEDULER_HARNESS_TEST_CLUSTER_H_
