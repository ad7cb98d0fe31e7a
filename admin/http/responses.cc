#include "admin/http/responses.h"

#include <utility>

namespace berth {
namespace {

HttpResponse WithJsonBody(int status, std::string body) {
  body += '\n';
  return {.status = status,
          .headers = {{"Content-Type", "application/json; charset=UTF-8"}},
          .body = std::move(body)};
}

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

HttpResponse JsonResponse(const JsonObject& object, int status) {
  return WithJsonBody(status, object.Text());
}

HttpResponse JsonResponse(JsonList list) {
  return WithJsonBody(200, std::move(list).Text());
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
