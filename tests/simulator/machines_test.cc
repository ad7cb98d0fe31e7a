#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdio>
#include <fstream>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "simulator/reports/reports.h"
#include "simulator/traces/node_list.h"
#include "tests/simulator/testing.h"

namespace berth::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

// A line for each node, or the error.
std::string NodesIn(const std::string& text) {
  Notes notes;
  const auto nodes = ReadNodes({.name = "nodes.csv", .text = text}, 1, notes);
  if (!nodes.ok()) return std::string(nodes.status().message());
  std::string lines;
  for (const SimulatedNode& node : *nodes)
    absl::StrAppend(
        &lines, node.name, " ", FormatResource(node.capacity), " ",
        absl::StrJoin(node.attributes, ",", absl::PairFormatter("=")), "\n");
  return lines;
}

std::string PerJobOf(const Played& played) {
  std::ostringstream rows;
  WritePerJobRows(played.scenario, played.scenario.policies[0], played.log,
                  rows);
  return rows.str();
}

TEST(NodeListTest, ColumnsAreResourcesOrAttributesByTheirTitles) {
  EXPECT_EQ(
      NodesIn("Name;CPUs;amd.com/gpu;Resource: "
              "licence;Rack;nvidia.com/gpu.count;Count\n"
              "big;2;8;3;1;8;2\n\nsmall;0,5;;;;;\n"),
      "big-1 amd.com/gpu=8,licence=3,vcore=2 nvidia.com/gpu.count=8,rack=1\n"
      "big-2 amd.com/gpu=8,licence=3,vcore=2 nvidia.com/gpu.count=8,rack=1\n"
      "small vcore=500m \n");
}

TEST(NodeListTest, FurtherColumnsOfOpenbsAreAttributes) {
  EXPECT_EQ(
      NodesIn("sn,cpu_milli,memory_mib,gpu,model,rack\nn,1000,0,0,T4,r1\n"),
      "n vcore=1 model=T4,rack=r1\n");
}

TEST(NodeListTest, AttributeThatMayHaveGainedAPointIsNoted) {
  Notes notes;
  ASSERT_TRUE(
      ReadNodes({.name = "nodes.csv", .text = "name,gpu,rack\nn,1,2.0\n"}, 1,
                notes)
          .ok());
  EXPECT_THAT(
      notes, ::testing::Contains(HasSubstr("does not match a selector for 2")));
}

TEST(NodeListTest, FaultIsNamed) {
  EXPECT_THAT(NodesIn("name,rack\nn,1\n"),
              HasSubstr("no column is a resource"));
  EXPECT_THAT(NodesIn("name,gpu,rack,Rack\nn,1,a,b\n"),
              HasSubstr("1:4: a second column is called rack"));
  EXPECT_THAT(NodesIn("name,gpu\nn,many\n"), HasSubstr("2:2: "));
  EXPECT_THAT(NodesIn("name,gpu,count\nn,1,1000001\n"),
              HasSubstr("limit of 1000000 nodes"));
  // Else its cores would be taken for an attribute.
  EXPECT_THAT(NodesIn("name,cpu_milli,memory_mib,gpu\nn,1000,1,1\n"),
              HasSubstr("an openb node list"));
}

TEST(MachinesTest, SharesRunOnSingleDevices) {
  const Played played = Play(
      "name,cpu_milli,memory_mib,num_gpu,gpu_milli,creation_time,deletion_time,"
      "scheduled_time\n"
      "pair,0,0,2,1000,0,5,\na,0,0,1,600,5,15,\nb,0,0,1,600,5,15,\nc,0,0,1,600,"
      "5,15,\n",
      {.nodes = "1:nvidia.com/gpu=2"});
  EXPECT_THAT(played.Waits(), ::testing::ElementsAre(0, 0, 0, 10));
  EXPECT_THAT(PerJobOf(played),
              ContainsRegex(
                  "^pair,[^\n]*,node-1,,0 1,,\na,[^\n]*,0,,\nb,[^\n]*,1,,\n"));
}

TEST(MachinesTest, ReportsCountTheDomainsThatGangsSpanned) {
  const std::string nodes = ::testing::TempDir() + "berth-racks.csv";
  std::ofstream(nodes)
      << "name,count,gpu,block,rack\na,2,8,x,1\nb,2,8,x,2\nc,3,8,y,1\n";
  const Played played = Play(
      "name,submit,duration,count,gang,gpu,topology_required,topology_"
      "preferred\n"
      "wide,0,9,4,yes,8,block,rack\ntight,0,9,3,yes,8,rack,\n",
      {.nodes = nodes,
       .queues =
           "partitions: [{name: default, queues: [{name: root, submitacl: '*', "
           "properties: {berth.io/topology: 'block,rack'}, queues: [{name: "
           "default}]}]}]"});
  std::remove(nodes.c_str());
  EXPECT_THAT(
      PerJobOf(played),
      ContainsRegex(
          "^wide,[^\n]*,block=1 rack=2,\ntight,[^\n]*,block=1 rack=1,\n"));
  EXPECT_THAT(TextReport({played.summary}),
              ContainsRegex("\nrack +2 +1 +1.5 +2\n"));
  EXPECT_THAT(
      JsonReport({played.summary}),
      HasSubstr(
          R"({"level": "rack", "gangs": 2, "in_one": 1, "mean": 1.5, "max": 2})"));
}

}  // namespace

}  // namespace berth::testing
