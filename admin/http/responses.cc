#include "admin/http/responses.h"

#include <utility>

namespace berth {
namespace {

int HttpStatus(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
      return 400;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kFailedPrecondition:
      return 409;
    case absl::StatusCode::kUnavailable:
      return 503;
    default:
      return 500;
  }
}

}  // namespace

HttpResponse JsonTextResponse(std::string body, int status) {
  body += '\n';
  return {.status = status,
          .headers = {{"Content-Type", kJsonMediaType}},
          .body = std::move(body)};
}

HttpResponse JsonResponse(const JsonObject& object, int status) {
  return JsonTextResponse(object.Text(), status);
}

HttpResponse JsonResponse(JsonList list) {
  return JsonTextResponse(std::move(list).Text());
}

JsonObject ErrorJson(int status, absl::string_view message) {
  JsonObject json;
  json.Always("status_code", status);
  json.Always("message", message);
  json.Always("description", message);
  return json;
}

HttpResponse ErrorResponse(int status, absl::string_view message) {
  return JsonResponse(ErrorJson(status, message), status);
}

HttpResponse ErrorResponse(const absl::Status& error) {
  return ErrorResponse(HttpStatus(error.code()), error.message());
}

}  // namespace berth
