#ifndef BERTH_TESTS_E2E_FIXTURE_H_
#define BERTH_TESTS_E2E_FIXTURE_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <boost/json/value.hpp>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "cli/demo/books.h"
#include "cli/demo/local_server.h"
#include "cli/json_view.h"
#include "tests/shim/test_shim.h"

namespace berth {

using Words = std::vector<std::string>;

// The path of a program that was built with this test.
std::string BuiltProgram(const std::string& name);

// Waits as WaitFor() does, and throws if `holds` stays false.
void Eventually(const std::string& what, absl::FunctionRef<bool()> holds);

// Of a command that has ended.
struct Outcome {
  int status = -1;
  std::string out;
  std::string err;
};
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// The exit status, and standard output or standard error.
testing::Matcher<Outcome> Prints(int status,
                                 const testing::Matcher<std::string>& out);
testing::Matcher<Outcome> Complains(int status,
                                    const testing::Matcher<std::string>& err);

// Runs the real `berth`, with all its files in a directory of the test's own
// and on ports that the system chooses. A step that cannot be done throws,
// which fails the test.
class EndToEndTest : public testing::Test {
 protected:
  EndToEndTest();

  std::string Path(const std::string& name) const;
  // Returns the path.
  std::string WriteFile(const std::string& name, const std::string& text) const;

  Outcome Berth(const Words& arguments) const;

  // Kills the server before it, if any. The data directory stays the same.
  void Serve(const LocalServerOptions& options = {});
  void Signal(int number) const;
  int AwaitExit() const;
  void AwaitLog(const std::string& text) const;

  // A shim with a connection of its own, which lives as long as the test.
  TestShim& Connect(const std::string& rm = "rm");
  TestShim& Registered(const std::string& rm = "rm",
                       const std::string& queues = kTwoQueues);

  // The body, whatever the status. It lives as long as the test.
  JsonView Get(const std::string& target);
  JsonView GetQueue(const std::string& queue,
                    const std::string& partition = "default");
  JsonView Keep(boost::json::value value);
  Books CurrentBooks() const;

 private:
  std::unique_ptr<TemporaryDirectory> directory_;

 protected:
  LocalServer server_;

 private:
  std::vector<std::unique_ptr<SchedulerApi>> clients_;
  std::vector<std::unique_ptr<TestShim>> shims_;
  std::vector<std::unique_ptr<boost::json::value>> bodies_;
};

}  // namespace berth

#endif  // BERTH_TESTS_E2E_FIXTURE_H_
