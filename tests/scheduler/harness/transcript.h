#ifndef BERTH_TESTS_SCHEDULER_HARNESS_TRANSCRIPT_H_
#define BERTH_TESTS_SCHEDULER_HARNESS_TRANSCRIPT_H_

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "scheduler/model/output.h"
#include "scheduler/views/views.h"

// Replies and views as short lines of text, and the matchers for them.
namespace berth::testing {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAre;

using Lines = std::vector<std::string>;

// One of these, where ` as ID` is for the older dialect, a placement names any
// devices, as in ` [gpu=0,3]`, and a release names any type but STOPPED_BY_RM,
// as in ` (timeout)`:
//
//   placed APP/KEY on NODE as ID     accepted app ID
//   released APP/KEY as ID           rejected app ID: REASON
//   rejected APP/KEY: REASON         ID is STATE
//   rejected ask APP/KEY: REASON     accepted node ID
//   released ask APP/KEY             rejected node ID: REASON
//   propose APP/KEY on NODE, ...     unschedulable APP/KEY
//   ask KEY on NODE, ...             COUNT events
std::string Render(const Reply& reply);

// A line for each user or group and queue, parents first:
// `NAME in PATH: USAGE, running [IDS], max AMOUNTS, at most COUNT`.
Lines Render(const std::vector<ConsumerView>& consumers);

// Matches `rejected SUBJECT: REASON` where the reason contains `cause`.
::testing::Matcher<const std::string&> Rejected(const std::string& subject,
                                                const std::string& cause = "");

}  // namespace berth::testing

#endif  // BERTH_TESTS_SCHEDULER_HARNESS_TRANSCRIPT_H_
