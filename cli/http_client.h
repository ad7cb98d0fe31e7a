#ifndef BERTH_CLI_HTTP_CLIENT_H_
#define BERTH_CLI_HTTP_CLIENT_H_

#include <boost/json/value.hpp>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "admin/http/address.h"

namespace berth {

// How a subcommand finds a server, and its right to change things there.
struct ServerOptions {
  std::string server = "127.0.0.1:9080";
  // At most one is set. With neither, the token is in the default directory.
  std::string data_dir;
  std::string token_file;
  // A PEM file of the authorities to trust, in place of the system's. With
  // it, a bare `HOST:PORT` means TLS.
  std::string ca;
  // PEM files of an administrator's certificate and its key, in place of a
  // token. They too mean TLS.
  std::string certificate;
  std::string key;
};

// Reads `HOST:PORT`, `http://HOST[:PORT]` or `https://HOST[:PORT]`.
absl::StatusOr<HostPort> ParseServer(absl::string_view text);

// What a server answered, whatever the status.
struct JsonReply {
  int status = 0;
  boost::json::value body;

  // OK for 200; else the message of the error body, safe for a terminal.
  absl::Status Error() const;
};

// Calls Berth's HTTP API, with one connection for each call and no proxy.
class HttpClient {
 public:
  explicit HttpClient(ServerOptions options) : options_(std::move(options)) {}

  // Each fails, with one line that says what to do, if no server answers in
  // time or the answer is not JSON. `target` is percent-encoded.

  // Sends the admin token only if the server asks for one.
  absl::StatusOr<JsonReply> Get(const std::string& target) const;
  // The body of a Get(), where any status but 200 is a failure too.
  absl::StatusOr<boost::json::value> Fetch(const std::string& target) const;

  // Sends the admin token along.
  absl::StatusOr<JsonReply> CallAsAdmin(const std::string& method,
                                        const std::string& target,
                                        const std::string& body = "") const;

 private:
  absl::StatusOr<std::string> FindToken() const;

  ServerOptions options_;
};

}  // namespace berth

#endif  // BERTH_CLI_HTTP_CLIENT_H_
