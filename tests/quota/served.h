#ifndef BERTH_TESTS_QUOTA_SERVED_H_
#define BERTH_TESTS_QUOTA_SERVED_H_

#include <filesystem>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "cli/http_client.h"
#include "tests/e2e/fixture.h"
#include "tests/quota/redis_server.h"

namespace berth {

// Calls the routes under /berth/v1 of one server, with client.token.
class WorkloadClient {
 public:
  WorkloadClient(const LocalServer& server, const std::string& data_dir)
      : client_({.server = server.http,
                 .token_file = data_dir + "/client.token"}) {}

  // The status is 0 if the server does not answer.
  JsonReply Call(const std::string& method, const std::string& path,
                 const std::string& body = "") const {
    return client_.CallAsAdmin(method, "/berth/v1" + path, body)
        .value_or(JsonReply());
  }
  JsonReply Token(const std::string& verb, const std::string& token,
                  const std::string& project = "a",
                  const std::string& domain = "d") const {
    return Call(
        "POST", "/pools/p/" + verb,
        absl::StrFormat(
            R"({"project": "%s", "domain": "%s", "execution": "e", "token": "%s"})",
            project, domain, token));
  }
  JsonReply PutJob(const std::string& id, int cores,
                   const std::string& more = "") const {
    return Call(
        "PUT", "/jobs/" + id,
        absl::StrFormat(
            R"({"namespace": "ns", "groups": [{"count": %d, "requests": {"cpu": "1"}}]%s})",
            cores, more));
  }
  JsonReply Report(const std::string& cluster, const std::string& queue = "q",
                   int cores = 100) const {
    return Call(
        "POST", "/usage/reports",
        absl::StrFormat(
            R"({"cluster_id": "%s", "pool": "default", "reportTime": "%s",
                                    "queues": [{"name": "%s", "resources": {"cpu": "%d"}}]})",
            cluster, absl::FormatTime(absl::Now(), absl::UTCTimeZone()), queue,
            cores));
  }
  int64_t Held() const {
    return JsonView(Call("GET", "/pools/p").body)["held"].Number();
  }

 private:
  HttpClient client_;
};

inline std::string FieldOf(const JsonReply& reply, const char* field) {
  return JsonView(reply.body)[field].Text();
}

MATCHER_P2(IsRefused, status, text, "") {
  *result_listener << arg.status << " " << FieldOf(arg, "message");
  return arg.status == status &&
         FieldOf(arg, "message").find(text) != std::string::npos;
}

inline std::string OnRedis(const RedisServer& redis) {
  return "store.type: redis\nstore.redis.address: " + redis.address() + "\n";
}

class ServedTest : public EndToEndTest {
 protected:
  WorkloadClient ServeWith(const std::string& settings, Words flags = {}) {
    flags.insert(flags.end(),
                 {"--settings", WriteFile("settings.yaml", settings)});
    Serve({.arguments = flags});
    return {server_, Path("data")};
  }

  // With the settings of the first.
  WorkloadClient ServeSecond() {
    std::filesystem::create_directory(Path("second"));
    second_ =
        StartLocalServer(BuiltProgram("berth"), Path("second"),
                         {.arguments = {"--settings", Path("settings.yaml")}})
            .value();
    return {second_, Path("second/data")};
  }

  LocalServer second_;
};

}  // namespace berth

#endif  // BERTH_TESTS_QUOTA_SERVED_H_
