#ifndef BERTH_TESTS_OPERATORS_OPERATOR_FIXTURE_H_
#define BERTH_TESTS_OPERATORS_OPERATOR_FIXTURE_H_

#include <string>

#include "admin/json/json.h"
#include "cli/http_client.h"
#include "tests/e2e/fixture.h"

namespace berth {

// Runs commands against the test's server, as its administrator.
class OperatorTest : public EndToEndTest {
 protected:
  Outcome Do(Words command) const {
    command.insert(command.end(),
                   {"--server", server_.http, "--data-dir", Path("data")});
    return Berth(command);
  }
  // Throws unless it succeeds.
  void Must(const Words& command) const {
    if (const Outcome outcome = Do(command); outcome.status != 0)
      throw std::runtime_error(outcome.err);
  }
  // That field of each entry that the command lists.
  Words Column(Words command, const char* field) {
    command.insert(command.end(), {"-o", "json"});
    Words column;
    for (const JsonView entry : Keep(ParseJson(Do(command).out).value()).List())
      column.push_back(entry[field].Text());
    return column;
  }
  // `etl` is alice's in root.a, and `site` is bob's in root.b.
  TestShim& Cluster() {
    TestShim& shim = Registered();
    shim.AddNode("node", 100);
    shim.AddApp("etl");
    shim.AddApp("site", "root.b", "bob");
    return shim;
  }
};

}  // namespace berth

#endif  // BERTH_TESTS_OPERATORS_OPERATOR_FIXTURE_H_
