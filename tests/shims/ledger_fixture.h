#ifndef BERTH_TESTS_SHIMS_LEDGER_FIXTURE_H_
#define BERTH_TESTS_SHIMS_LEDGER_FIXTURE_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "shims/ledger/ledger.h"
#include "tests/shim/test_shim.h"

namespace berth {

// A Ledger whose server is played by the test. It starts with the accepted node
// `n` (request 1) and application `app` (request 2).
class LedgerTest : public testing::Test, private client::RequestSink {
 protected:
  LedgerTest() {
    Nodes(NewNode("n", 8));
    Applications(NewApp("app"));
    Hear(1, "nodes { accepted { nodeID: 'n' } }");
    Hear(2, "applications { accepted { applicationID: 'app' } }");
    sent_.clear();
  }

  // What the shim sends.
  template <typename Request>
  void Submit(const std::string& text) {
    Request request;
    ParseText(text, request);
    ledger_.Submit(request, now_);
  }
  void Nodes(const std::string& text) { Submit<si::v1::NodeRequest>(text); }
  void Applications(const std::string& text) {
    Submit<si::v1::ApplicationRequest>(text);
  }
  void Allocations(const std::string& text) {
    Submit<si::v1::AllocationRequest>(text);
  }

  // Notices.
  static std::string New(const std::string& key, const std::string& node = "n",
                         const std::string& more = "") {
    return absl::StrCat("allocations { new { applicationID: 'app' ",
                        "allocationKey: '", key, "' nodeID: '", node,
                        "' resourcePerAlloc ", Cores(1), more, " } }");
  }
  static std::string Released(const std::string& key, const std::string& type) {
    return absl::StrCat("allocations { released { applicationID: 'app' ",
                        "allocationKey: '", key, "' terminationType: ", type,
                        " } }");
  }
  static std::string Rejected(const std::string& key) {
    return absl::StrCat("allocations { rejectedAllocations { applicationID: ",
                        "'app' allocationKey: '", key, "' reason: 'no' } }");
  }
  static std::string Is(const std::string& state) {
    return absl::StrCat("applications { updated { applicationID: 'app' ",
                        "state: '", state, "' } }");
  }

  // Each returns what the shim is told.
  Lines Hear(uint64_t handled, const std::string& text) {
    v1::Notice notice;
    ParseText(text, notice);
    Lines told;
    Tell(ledger_.Begin(handled, now_), told);
    if (ledger_.Sift(notice)) Tell({notice}, told);
    Tell(ledger_.End(), told);
    return told;
  }
  Lines Reconnect() {
    sent_.clear();
    requests_.clear();
    Lines told;
    Tell(ledger_.Replay(0, now_), told);
    return told;
  }
  // The answers to a replay of the first node and application.
  void Readmit() {
    EXPECT_EQ(Hear(1, "nodes { accepted { nodeID: 'n' } }"), Lines{});
    EXPECT_EQ(Hear(2, "applications { accepted { applicationID: 'app' } }"),
              Lines{});
  }

  // One line for each entry that went out, after its request's number.
  Lines Sent() { return std::exchange(sent_, {}); }

  absl::Time now_ = absl::FromUnixSeconds(1000);
  client::Ledger ledger_{"rm", *this};
  // Since the last Reconnect().
  std::vector<v1::Request> requests_;

 private:
  static void Tell(const std::vector<v1::Notice>& notices, Lines& told) {
    for (const v1::Notice& notice : notices) {
      for (const Lines& lines :
           {LinesOf(notice.nodes()), LinesOf(notice.applications()),
            LinesOf(notice.allocations())})
        told.insert(told.end(), lines.begin(), lines.end());
      if (notice.has_unschedulable())
        told.push_back("no node for " + notice.unschedulable().allocationkey());
    }
  }

  static int64_t CoresOf(const si::v1::Resource& size) {
    const auto found = size.resources().find("vcore");
    return found == size.resources().end() ? 0 : found->second.value() / 1000;
  }

  void Add(v1::Request::KindCase kind,
           const google::protobuf::MessageLite& body) override {
    v1::Request& request = requests_.emplace_back();
    v1::Request::GetReflection()
        ->MutableMessage(&request,
                         v1::Request::GetDescriptor()->FindFieldByNumber(kind))
        ->CheckTypeAndMergeFrom(body);
    const auto add = [&](const auto&... words) {
      sent_.push_back(absl::StrCat(requests_.size(), " ", words...));
    };
    for (const auto& node : request.nodes().nodes()) {
      add(si::v1::NodeInfo::ActionFromRM_Name(node.action()), " ",
          node.nodeid(), "=", CoresOf(node.schedulableresource()));
    }
    for (const auto& one : request.applications().new_()) {
      add(one.tags().contains("application.create.force") ? "force " : "add ",
          one.applicationid());
    }
    for (const auto& one : request.applications().remove())
      add("remove ", one.applicationid());
    for (const auto& one : request.allocations().allocations()) {
      add(one.allocationkey(), one.uuid(), "=", CoresOf(one.resourceperalloc()),
          one.nodeid().empty() ? "" : " on ", one.nodeid());
    }
    for (const auto& one : request.allocations().asks())
      add(one.allocationkey(), " x", one.maxallocations());
    for (const auto& one :
         request.allocations().releases().allocationstorelease())
      add("release ", one.allocationkey());
    for (const auto& one : request.take_back().allocations())
      add("take back ", one.allocationkey());
  }

  void AwaitApplications(const std::vector<std::string>& ids) override {
    sent_.push_back(absl::StrCat("await ", ids.size()));
  }

  Lines sent_;
};

}  // namespace berth

#endif  // BERTH_TESTS_SHIMS_LEDGER_FIXTURE_H_
