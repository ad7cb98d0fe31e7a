// Requests through a Router, without a socket. An input is `METHOD TARGET`, and
// then a line for each header.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "admin/http/responses.h"
#include "admin/http/router.h"
#include "admin/routes/list_options.h"
#include "tests/fuzz/target.h"

namespace berth {
namespace fuzz {
namespace {

constexpr char kAdminToken[] = "adm1n";
constexpr char kClientToken[] = "cl1ent";
constexpr char kOrigin[] = "https://ui.example";

// Answers with a page of the call's variables, and names them in headers.
absl::StatusOr<HttpResponse> Echo(const Call& call) {
  const absl::StatusOr<ListOptions> options = ReadListOptions(call);
  if (!options.ok()) return options.status();
  std::vector<std::pair<std::string, std::string>> page(call.path.begin(),
                                                        call.path.end());
  options->Cut(page);
  JsonObject json;
  for (const auto& [name, value] : page) json.Always(name, value);
  HttpResponse response = JsonResponse(json);
  response.headers.insert(response.headers.end(), call.path.begin(),
                          call.path.end());
  return response;
}

Router MakeRouter() {
  Router router({.admin_token = kAdminToken,
                 .client_token = kClientToken,
                 .cors_origins = {kOrigin}});
  router.Add({.path = "/", .handler = Echo});
  router.Add({.path = "/ws/{partition}/queue/{name}", .handler = Echo});
  router.Add({"PUT", "/pools/{name}", Echo, RouteAccess::kWorkload});
  router.Add({"DELETE", "/rms/{name}", Echo, RouteAccess::kAdmin});
  return router;
}

void CheckTarget(const Target& target) {
  std::string text;
  for (const std::string& segment : target.segments) {
    text += '/';
    for (const unsigned char byte : segment)
      absl::StrAppendFormat(&text, "%%%02x", byte);
  }
  absl::StrAppend(&text, "/", FormatQuery(target.query));
  const absl::StatusOr<Target> again = ParseTarget(text);
  Require(again.ok() && again->query == target.query &&
              again->segments == target.segments,
          "a target reads back", text);
}

void CheckAdmitted(const HttpRequest& request, const Target& target,
                   const HttpResponse& response) {
  if (!target.segments.empty())
    Require(FindHeader(response.headers, "name") == target.segments.back(),
            "a handler gets its segment, decoded");
  const absl::string_view authorization =
      FindHeader(request.headers, "Authorization");
  Require(request.method == "GET" ||
              absl::StrContains(authorization, kAdminToken) ||
              (request.method == "PUT" &&
               absl::StrContains(authorization, kClientToken)),
          "a change needs its token");
  absl::string_view host = FindHeader(request.headers, "Host");
  const bool bracketed = absl::ConsumePrefix(&host, "[");
  host = host.substr(0, host.find(bracketed ? ']' : ':'));
  const bool is_address = absl::StrContains(host, ':') ||
                          host.find_first_not_of("0123456789.") == host.npos;
  Require(is_address || absl::EqualsIgnoreCase(host, "localhost"),
          "no name but localhost is served", host);
}

void CheckRequest(absl::string_view input) {
  using Halves = std::pair<std::string, std::string>;
  static const Router router = MakeRouter();
  const std::vector<absl::string_view> lines = absl::StrSplit(input, '\n');
  const Halves first = absl::StrSplit(lines[0], absl::MaxSplits(' ', 1));
  HttpRequest request = {.method = first.first, .target = first.second};
  for (size_t i = 1; i < lines.size(); ++i) {
    const Halves header = absl::StrSplit(lines[i], absl::MaxSplits(": ", 1));
    request.headers.push_back(header);
  }

  const absl::StatusOr<Target> target = ParseTarget(request.target);
  RequireExplained(target.status());
  if (target.ok()) CheckTarget(*target);

  const HttpResponse response = router.Handle(request);
  constexpr int kStatuses[] = {200, 204, 400, 401, 403, 404, 405};
  Require(std::ranges::count(kStatuses, response.status) == 1,
          "no request is the server's fault", response.body);
  Require(target.ok() || response.status >= 400, "a bad target is refused");
  if (response.status == 200) CheckAdmitted(request, *target, response);
  const absl::string_view allowed =
      FindHeader(response.headers, "Access-Control-Allow-Origin");
  Require(allowed.empty() || absl::EqualsIgnoreCase(allowed, kOrigin),
          "only the named origin may read", allowed);

  if (response.status == 204 ||
      !FindHeader(response.headers, "Content-Encoding").empty())
    return;
  const absl::StatusOr<boost::json::value> body = ParseJson(response.body);
  Require(body.ok(), "the body is valid JSON", response.body);
  if (response.status >= 400)
    RequireMessage(body->at("message").as_string().c_str());
}

}  // namespace
}  // namespace fuzz

FuzzTarget UrlsTarget() {
  return {.check = fuzz::CheckRequest,
          .seeds =
              {("GET "
                "/ws/%5Brm%5Ddefault/queue/"
                "root.a%2Fb?offset=1&limit=2&brief=true\nHost: localhost:9080"),
               "DELETE /rms/a/\nAuthorization: Bearer adm1n\nHost: [::1]",
               ("PUT /pools/p?a+b=%20&c\nauthorization: bearer cl1ent\nHost: "
                "127.0.0.1"),
               "OPTIONS /rms/a\nOrigin: https://ui.example", "GET /%zz",
               "GET /\nHost: web.example",
               "GET /ws/a/queue/" + std::string(1400, 'q') +
                   "\nAccept-Encoding: br, gzip;q=0.5"},
          .words = {"%00", "%2F", "%ff", "%", "/../", "//", "?", "&", "=", "#",
                    "limit=", "offset=", "18446744073709551615", "\nHost: ",
                    "localhost", "::ffff:127.0.0.1", ".example", "@"}};
}

}  // namespace berth
