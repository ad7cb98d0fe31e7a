#ifndef BERTH_TESTS_SHIM_TEST_SHIM_H_
#define BERTH_TESTS_SHIM_TEST_SHIM_H_

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "si-proto/scheduler_api.h"

// Requests are written in protobuf's text format, and responses are read as one
// line for each entry, in the order in which a shim reads them.
namespace berth {

using Lines = std::vector<std::string>;

// root.a and root.b, open to all.
inline constexpr char kTwoQueues[] = R"(
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues: [{name: a}, {name: b}]
)";

// A Resource, with its braces.
std::string Cores(int cores);

// Entries of the three requests. Join them with `+`.
std::string Ask(const std::string& application, const std::string& key,
                int cores);
std::string Replay(const std::string& application, const std::string& key,
                   int cores, const std::string& node);
std::string Release(const std::string& application, const std::string& key);
std::string NewApp(const std::string& id, const std::string& queue = "root.a",
                   const std::string& user = "alice");
std::string NewNode(const std::string& id, int cores,
                    const std::string& action = "CREATE");

// Fails the test if `text` is malformed.
void ParseText(const std::string& text, google::protobuf::Message& message);

template <typename Request>
Request MakeRequest(const std::string& rm, const std::string& entries) {
  Request request;
  ParseText(entries, request);
  request.set_rmid(rm);
  return request;
}

// `new APP/KEY on NODE`, with ` as ID` in the older dialect; `rejected APP/KEY:
// REASON`; `rejected ask APP/KEY: REASON`; `released APP/KEY TYPE`.
Lines LinesOf(const si::v1::AllocationResponse& response);
// `accepted ID`, `rejected ID: REASON`, `ID is STATE`.
Lines LinesOf(const si::v1::ApplicationResponse& response);
// `accepted ID`, `rejected ID: REASON`.
Lines LinesOf(const si::v1::NodeResponse& response);

// One resource manager, on a scheduler in this process or another. Whatever
// waits fails the test if it waits in vain.
class TestShim {
 public:
  // `scheduler` must outlive it.
  explicit TestShim(SchedulerApi& scheduler, std::string rm = "rm");

  // On success, forgets the lines not yet taken.
  absl::Status Register(const std::string& queues = kTwoQueues);

  void SendAllocations(const std::string& entries);
  void SendApplications(const std::string& entries);
  void SendNodes(const std::string& entries);

  // Each waits for that many more lines, and takes them.
  Lines Allocations(size_t count);
  Lines Applications(size_t count);
  Lines Nodes(size_t count);

  // Each sends one entry, and takes the line that says that it succeeded.
  void AddNode(const std::string& id, int cores);
  void AddApp(const std::string& id, const std::string& queue = "root.a",
              const std::string& user = "alice");
  void Place(const std::string& application, const std::string& key, int cores);

  // Returns once all allocation requests sent so far have been applied.
  void Flush();

  // Waits for RegistrationLost(), and returns its cause.
  absl::Status AwaitLoss();

 private:
  class Recorder;

  SchedulerApi& scheduler_;
  const std::string rm_;
  std::shared_ptr<Recorder> recorder_;
};

}  // namespace berth

#endif  // BERTH_TESTS_SHIM_TEST_SHIM_H_
