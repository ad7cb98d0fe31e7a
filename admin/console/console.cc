#include "admin/console/console.h"

#include <string>
#include <string_view>

#include "admin/console/files.h"
#include "admin/http/router.h"

namespace berth {
namespace {

// With no Trusted Types policy allowed, the browser refuses to parse any string
// as HTML, so a slip in the console cannot turn a name into markup.
constexpr char kContentSecurityPolicy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'";

const char* MediaTypeOf(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=UTF-8";
  if (name.ends_with(".css")) return "text/css; charset=UTF-8";
  if (name.ends_with(".js")) return "text/javascript; charset=UTF-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "application/octet-stream";
}

HttpResponse FileResponse(const ConsoleFile& file) {
  return {.headers = {{"Content-Type", MediaTypeOf(file.name)},
                      {"Content-Security-Policy", kContentSecurityPolicy},
                      {"X-Content-Type-Options", "nosniff"},
                      {"Referrer-Policy", "no-referrer"},
                      // An upgrade must not mix old modules with new ones.
                      {"Cache-Control", "no-cache"}},
          .body = std::string(file.bytes)};
}

}  // namespace

void AddConsoleRoutes(Router& router) {
  for (const ConsoleFile& file : ConsoleFiles()) {
    router.Add(
        {.path = file.name == "index.html"
                     ? "/"
                     : "/console/" + std::string(file.name),
         .handler =
             [&file](const Call& /*call*/) { return FileResponse(file); },
         .access = Route::Access::kPublic});
  }
}

}  // namespace berth
