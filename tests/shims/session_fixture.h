#ifndef BERTH_TESTS_SHIMS_SESSION_FIXTURE_H_
#define BERTH_TESTS_SHIMS_SESSION_FIXTURE_H_

#include <cstdint>
#include <cstdlib>
#include <string>

#include "absl/strings/numbers.h"
#include "shims/session_client.h"
#include "tests/e2e/fixture.h"

namespace berth {

// A server that comes back at the address where it was.
class SessionTest : public EndToEndTest {
 protected:
  void Start(const Words& arguments = {}) {
    Serve({.grpc = address_, .arguments = arguments});
  }
  void Kill() { server_ = {}; }

  // BERTH_SEED picks the steps, though not how they fall among the threads.
  static uint32_t Seed() {
    const char* text = std::getenv("BERTH_SEED");
    uint32_t seed = 0;
    return text != nullptr && absl::SimpleAtoi(text, &seed) ? seed : 1;
  }

  SessionOptions Options() const {
    return {.addresses = {address_},
            .max_backoff = absl::Milliseconds(100),
            .on_connection = [](const auto&, const auto&) {}};
  }

  const std::string address_ = "unix:" + Path("grpc");
};

}  // namespace berth

#endif  // BERTH_TESTS_SHIMS_SESSION_FIXTURE_H_
