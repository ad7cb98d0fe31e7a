#ifndef BERTH_ADMIN_HTTP_RESPONSES_H_
#define BERTH_ADMIN_HTTP_RESPONSES_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "admin/http/message.h"
#include "admin/json/json.h"

namespace berth {

inline constexpr char kJsonMediaType[] = "application/json; charset=UTF-8";

HttpResponse JsonResponse(const JsonObject& object, int status = 200);
HttpResponse JsonResponse(JsonList list);
// `body` must be JSON.
HttpResponse JsonTextResponse(std::string body, int status = 200);

// The error body of every route.
JsonObject ErrorJson(int status, absl::string_view message);
HttpResponse ErrorResponse(int status, absl::string_view message);
// With the HTTP status that is nearest to the error's code.
HttpResponse ErrorResponse(const absl::Status& error);

}  // namespace berth

#endif  // BERTH_ADMIN_HTTP_RESPONSES_H_
