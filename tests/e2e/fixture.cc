#include "tests/e2e/fixture.h"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "absl/strings/match.h"
#include "cli/demo/waiting.h"
#include "cli/http_client.h"
#include "shims/grpc_client.h"

namespace berth {
namespace {

void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

int ExitOf(ChildProcess& process) {
  Eventually("berth to end", [&] { return process.ExitStatus().has_value(); });
  return *process.ExitStatus();
}

}  // namespace

// The build puts all programs in one folder.
std::string BuiltProgram(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

void Eventually(const std::string& what, absl::FunctionRef<bool()> holds) {
  Must(WaitFor(what, [&]() -> absl::StatusOr<bool> { return holds(); }));
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\nout: " << outcome.out
                << "\nerr: " << outcome.err;
}

testing::Matcher<Outcome> Prints(int status,
                                 const testing::Matcher<std::string>& out) {
  return testing::FieldsAre(status, out, testing::_);
}

testing::Matcher<Outcome> Complains(int status,
                                    const testing::Matcher<std::string>& err) {
  return testing::FieldsAre(status, testing::_, err);
}

EndToEndTest::EndToEndTest() : directory_(Must(TemporaryDirectory::Make())) {}

std::string EndToEndTest::Path(const std::string& name) const {
  return directory_->path() / name;
}

std::string EndToEndTest::WriteFile(const std::string& name,
                                    const std::string& text) const {
  std::ofstream(Path(name)) << text;
  return Path(name);
}

Outcome EndToEndTest::Berth(const Words& arguments) const {
  // The shell only keeps standard error apart.
  Words command = {"/bin/sh", "-c", R"(exec "$@" 2>"$0")", Path("stderr"),
                   BuiltProgram("berth")};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const auto process =
      Must(ChildProcess::Start(command, Path("stdout"), IfOrphaned::kDies));
  const int status = ExitOf(*process);
  std::ostringstream err;
  err << std::ifstream(Path("stderr")).rdbuf();
  return {.status = status, .out = process->ReadOutput(), .err = err.str()};
}

void EndToEndTest::Serve(const LocalServerOptions& options) {
  server_ = {};
  server_ = Must(
      StartLocalServer(BuiltProgram("berth"), directory_->path(), options));
}

void EndToEndTest::Signal(int number) const {
  ASSERT_EQ(kill(server_.process->pid(), number), 0);
}

int EndToEndTest::AwaitExit() const { return ExitOf(*server_.process); }

void EndToEndTest::AwaitLog(const std::string& text) const {
  Eventually(text, [&] {
    return absl::StrContains(server_.process->ReadOutput(), text);
  });
}

TestShim& EndToEndTest::Connect(const std::string& rm) {
  clients_.push_back(
      std::make_unique<GrpcClient>(GrpcClientOptions{.address = server_.grpc}));
  return *shims_.emplace_back(std::make_unique<TestShim>(*clients_.back(), rm));
}

TestShim& EndToEndTest::Registered(const std::string& rm,
                                   const std::string& queues) {
  TestShim& shim = Connect(rm);
  Must(shim.Register(queues));
  return shim;
}

JsonView EndToEndTest::Get(const std::string& target) {
  return Keep(Must(HttpClient({.server = server_.http}).Get(target)).body);
}

JsonView EndToEndTest::GetQueue(const std::string& queue,
                                const std::string& partition) {
  return Get("/ws/v1/partition/" + partition + "/queue/" + queue);
}

JsonView EndToEndTest::Keep(boost::json::value value) {
  bodies_.push_back(std::make_unique<boost::json::value>(std::move(value)));
  return JsonView(*bodies_.back());
}

Books EndToEndTest::CurrentBooks() const {
  return Must(ReadBooks(server_.http));
}

}  // namespace berth
