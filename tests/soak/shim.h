#ifndef BERTH_TESTS_SOAK_SHIM_H_
#define BERTH_TESTS_SOAK_SHIM_H_

#include <memory>
#include <string>
#include <vector>

#include "tests/soak/beliefs.h"
#include "tests/soak/link.h"

namespace berth::soak {

// A resource manager that keeps to the protocol. It has beliefs, and replays
// them when it must. What it does of its own accord is up to a Workload.
class Shim final : public LinkUser {
 public:
  Shim(Site& site, std::string rm);

  Beliefs& beliefs() { return beliefs_; }
  Link& link() { return *link_; }
  // While it replays, it must be left alone.
  bool recovering() const { return recovering_; }
  // How many requests and responses it has had.
  int64_t traffic() const { return traffic_; }
  void NoteReload() { ++traffic_; }
  // Called within the callback that has brought a placement or a recall.
  void set_reflex(std::function<void(Work&)> reflex) {
    reflex_ = std::move(reflex);
  }

  // Does nothing with an empty request.
  void Send(v1::Request request);
  void RemoveNode(const std::string& id);

  // After each event. If nothing is on its way, it goes on with its recovery,
  // or brings its beliefs up to its books and checks its tokens. Returns
  // whether it is at rest.
  bool Reconcile();

  void Recover() override;
  CallbackOffers offers() const override { return offers_; }
  void UpdateAllocation(const si::v1::AllocationResponse& response) override;
  void UpdateApplication(const si::v1::ApplicationResponse& response) override;
  void UpdateNode(const si::v1::NodeResponse& response) override;
  absl::Status Predicates(const si::v1::PredicatesArgs& args) override;
  si::v1::PreemptionPredicatesResponse PreemptionPredicates(
      const si::v1::PreemptionPredicatesArgs& args) override;
  void UpdateContainerSchedulingState(
      const si::v1::UpdateContainerSchedulingStateRequest& request) override;

 private:
  void Note(const google::protobuf::Message& response);
  template <typename Entry>
  Work* FindWork(const Entry& entry);
  void HearPlacement(const si::v1::Allocation& placement);
  void HearRelease(const si::v1::AllocationRelease& release);
  template <typename Rejection>
  void HearRejection(const Rejection& rejection);
  bool Refuses(const std::string& key, const std::string& node);
  void FinishRecovery();
  void AdoptBooks();

  Site& site_;
  Stage& stage_;
  Beliefs beliefs_;
  const CallbackOffers offers_;
  // The share of pairs of key and node that its predicate refuses.
  const uint64_t refusing_percent_;
  std::unique_ptr<Link> link_;
  std::function<void(Work&)> reflex_;
  bool recovering_ = true;
  int64_t traffic_ = 0;
  // The traffic as of the last comparison.
  int64_t agreed_at_ = -1;
};

}  // namespace berth::soak

#endif  // BERTH_TESTS_SOAK_SHIM_H_
