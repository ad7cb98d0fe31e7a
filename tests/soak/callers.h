#ifndef BERTH_TESTS_SOAK_CALLERS_H_
#define BERTH_TESTS_SOAK_CALLERS_H_

#include <set>
#include <string>

#include "tests/soak/server.h"

namespace berth::soak {

// Those who would call over HTTP: administrators, and workloads that take
// tokens or enqueue jobs.
class Callers {
 public:
  // `on_reload` is called when an administrator's queues come or go.
  Callers(Site& site, absl::Duration pause, std::function<void()> on_reload);

  // After each event of job admission: that none it has admitted overspends a
  // namespace's quota, as the database has it.
  void CheckAdmissions();

  // These are for when the stage is calm, and take effect in later events.

  void ReleaseTokens();
  // That no job waits without a cause. Then deletes all jobs.
  void FinishJobs();
  // That the store has no token and no job, and reports no usage.
  void CheckNothingIsLeft();

 private:
  void Act();
  void Reload();
  void Read();
  void ForgetRm();
  void CallPool();
  void CallAdmission();
  void PutJob(const std::string& id);
  PoolRequest TokenNumbered(const PoolSettings& pool, int number) const;
  AdmissionRecords Stored();

  Site& site_;
  Stage& stage_;
  const absl::Duration pause_;
  const std::function<void()> on_reload_;
  Repertoire<Callers> repertoire_;
  Thread thread_;
  // By id and time of arrival.
  std::set<std::pair<std::string, absl::Time>> admitted_;
};

}  // namespace berth::soak

#endif  // BERTH_TESTS_SOAK_CALLERS_H_
