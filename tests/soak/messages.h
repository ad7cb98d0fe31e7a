#ifndef BERTH_TESTS_SOAK_MESSAGES_H_
#define BERTH_TESTS_SOAK_MESSAGES_H_

#include <string>

#include "si-proto/shim.pb.h"
#include "tests/soak/beliefs.h"

// From a shim's records to the entries of its requests.
namespace berth::soak {

void WriteAmounts(const Amounts& amounts, si::v1::Resource& resource);
Amounts ReadAmounts(const si::v1::Resource& resource);

// For all that is pending, in the work's dialect.
void AddAsk(const Work& work, v1::Request& request);
// Without a node, it is an ask or a resize.
void WriteAllocation(const Work& work, const std::string& id, const Task& task,
                     si::v1::Allocation& entry);
void AddForeign(const std::string& key, const std::string& node,
                const Amounts& size, v1::Request& request);

si::v1::AllocationRelease ReleaseOf(
    const std::string& application, const std::string& key,
    const std::string& id = "",
    si::v1::TerminationType type = si::v1::STOPPED_BY_RM);
void AddRelease(si::v1::AllocationRelease release, v1::Request& request);
void AddAskRelease(const std::string& application, const std::string& key,
                   v1::Request& request);

// With `machine`, the entry has its amounts and attributes.
si::v1::NodeInfo& AddNode(const std::string& id,
                          si::v1::NodeInfo::ActionFromRM action,
                          const Machine* machine, v1::Request& request);

}  // namespace berth::soak

#endif  // BERTH_TESTS_SOAK_MESSAGES_H_
