#include "admin/routes/list_options.h"

#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "admin/http/responses.h"
#include "core/text.h"

namespace berth {

absl::StatusOr<ListOptions> ReadListOptions(const Call& call) {
  ListOptions options;
  for (const auto& [name, value] : call.query) {
    const char* wanted = nullptr;
    if (name == "brief") {
      options.brief = value != "false";
      if (options.brief && !value.empty() && value != "true") {
        wanted = "true or false";
      }
    } else if (name == "offset" || name == "limit") {
      size_t& number = name == "offset" ? options.offset : options.limit;
      if (!std::ranges::all_of(value, absl::ascii_isdigit) ||
          !absl::SimpleAtoi(value, &number)) {
        wanted = "a whole number, 0 or more";
      }
    }
    if (wanted != nullptr) {
      return absl::InvalidArgumentError(absl::StrCat("the parameter ", name,
                                                     " is ", Quoted(value),
                                                     "; it must be ", wanted));
    }
  }
  return options;
}

absl::StatusOr<HttpResponse> PageResponse(JsonList page,
                                          const absl::StatusOr<size_t>& total) {
  if (!total.ok()) return total.status();
  HttpResponse response = JsonResponse(std::move(page));
  response.headers.emplace_back("X-Total-Count", std::to_string(*total));
  return response;
}

}  // namespace berth
