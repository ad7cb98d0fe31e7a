#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "admin/quota/body.h"
#include "admin/quota/quota_routes.h"
#include "admin/quota/workload_route.h"
#include "core/text.h"
#include "quota/pools/token_pools.h"

namespace berth {
namespace {

constexpr const char* kLimitWords[] = {"", "pool", "project", "domain"};

absl::StatusOr<PoolRequest> ReadPoolRequest(const Call& call) {
  const absl::StatusOr<boost::json::value> json = ParseJson(call.request.body);
  if (!json.ok()) return json.status();
  absl::Status fault;
  const BodyObject body(*json, "the body",
                        {"project", "domain", "execution", "token",
                         "projectCap", "domainCap", "ttl"},
                        fault);
  PoolRequest request{.pool = call.path.at("name"),
                      .project = body.Text("project"),
                      .domain = body.Text("domain"),
                      .execution = body.Text("execution"),
                      .name = body.Text("token"),
                      .project_cap = body.Integer("projectCap"),
                      .domain_cap = body.Integer("domainCap"),
                      .ttl = body.Duration("ttl")};
  if (!fault.ok()) return fault;
  return request;
}

JsonObject PoolJson(const PoolStatus& pool) {
  JsonObject json;
  json.Always("name", pool.settings.name);
  json.Always("quota", pool.settings.quota);
  if (pool.settings.project_cap.has_value())
    json.Always("projectCap", pool.settings.project_cap);
  if (pool.settings.domain_cap.has_value())
    json.Always("domainCap", pool.settings.domain_cap);
  json.Always("redisKey", pool.settings.key);
  json.Always("held", pool.held);
  json.Always("waiting", pool.waiting);
  return json;
}

HttpResponse ListPools(TokenPools& pools) {
  return WhenDone<std::vector<PoolStatus>>(
      [&](auto done) { pools.Sweep(std::move(done)); },
      [](const std::vector<PoolStatus>& statuses) {
        JsonList list;
        for (const PoolStatus& pool : statuses) list.Add(PoolJson(pool));
        return JsonResponse(std::move(list));
      });
}

HttpResponse ShowPool(TokenPools& pools, const std::string& name) {
  const auto render = [&pools, name](const TokenResult& result) {
    JsonObject json;
    for (const PoolStatus& pool : pools.Statuses()) {
      if (pool.settings.name == name) json = PoolJson(pool);
    }
    json.Always("held", result.held);
    std::vector<JsonObject> tokens;
    for (const HeldToken& held : result.tokens) {
      JsonObject& token = tokens.emplace_back();
      token.Always("token", held.token);
      if (held.expires.has_value())
        token.Always("expires", absl::ToUnixNanos(*held.expires));
    }
    json.Always("tokens", std::move(tokens));
    return JsonResponse(json);
  };
  return WhenDone<TokenResult>(
      [&](auto done) { pools.ListTokens(name, std::move(done)); }, render);
}

HttpResponse TokenResponse(const JsonObject& json, bool changed,
                           const char* verb, const std::string& token,
                           const std::string& pool) {
  HttpResponse response = JsonResponse(json);
  response.change = changed ? absl::StrCat(verb, " token ", Quoted(token),
                                           " of pool ", Quoted(pool))
                            : "";
  return response;
}

absl::StatusOr<HttpResponse> AllocateToken(TokenPools& pools,
                                           const Call& call) {
  const absl::StatusOr<PoolRequest> request = ReadPoolRequest(call);
  if (!request.ok()) return request.status();
  const auto render = [token = request->Token(),
                       pool = request->pool](const TokenResult& result) {
    JsonObject json;
    json.Always("status",
                result.limit == TokenLimit::kNone ? "GRANTED" : "EXHAUSTED");
    json.Set("limit", kLimitWords[static_cast<size_t>(result.limit)]);
    json.Always("token", token);
    json.Always("held", result.held);
    return TokenResponse(json, result.limit == TokenLimit::kNone, "allocate",
                         token, pool);
  };
  return WhenDone<TokenResult>(
      [&](auto done) { pools.Allocate(*request, std::move(done)); }, render);
}

absl::StatusOr<HttpResponse> ReleaseToken(TokenPools& pools, const Call& call) {
  const absl::StatusOr<PoolRequest> request = ReadPoolRequest(call);
  if (!request.ok()) return request.status();
  const auto render = [token = request->Token(),
                       pool = request->pool](const TokenResult& result) {
    JsonObject json;
    json.Always("released", result.released > 0);
    json.Always("token", token);
    json.Always("held", result.held);
    return TokenResponse(json, result.released > 0, "release", token, pool);
  };
  return WhenDone<TokenResult>(
      [&](auto done) { pools.Release(*request, std::move(done)); }, render);
}

}  // namespace

void AddPoolRoutes(Router& router, TokenPools& pools) {
  AddWorkloadRoute(router, "GET", "/pools",
                   [&](const Call& /*call*/) { return ListPools(pools); });
  AddWorkloadRoute(router, "GET", "/pools/{name}", [&](const Call& call) {
    return ShowPool(pools, call.path.at("name"));
  });
  AddWorkloadRoute(
      router, "POST", "/pools/{name}/allocate",
      [&](const Call& call) { return AllocateToken(pools, call); });
  AddWorkloadRoute(router, "POST", "/pools/{name}/release",
                   [&](const Call& call) { return ReleaseToken(pools, call); });
}

}  // namespace berth
