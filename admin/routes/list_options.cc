#include "admin/routes/list_options.h"

#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "admin/http/responses.h"
#include "admin/routes/parameters.h"

namespace berth {

absl::StatusOr<ListOptions> ReadListOptions(const Call& call) {
  ListOptions options;
  for (const auto& [name, value] : call.query) {
    if (name == "brief") {
      const absl::StatusOr<bool> brief = ParseFlagParameter(name, value);
      if (!brief.ok()) return brief.status();
      options.brief = *brief;
    } else if (name == "offset" || name == "limit") {
      size_t& number = name == "offset" ? options.offset : options.limit;
      if (!std::ranges::all_of(value, absl::ascii_isdigit) ||
          !absl::SimpleAtoi(value, &number)) {
        return BadParameter(name, value, "a whole number, 0 or more");
      }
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
