#ifndef BERTH_ADMIN_CONSOLE_CONSOLE_H_
#define BERTH_ADMIN_CONSOLE_CONSOLE_H_

namespace berth {

class Router;

// Serves the web console at `/`.
void AddConsoleRoutes(Router& router);

}  // namespace berth

#endif  // BERTH_ADMIN_CONSOLE_CONSOLE_H_
