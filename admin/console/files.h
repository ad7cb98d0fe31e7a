#ifndef BERTH_ADMIN_CONSOLE_FILES_H_
#define BERTH_ADMIN_CONSOLE_FILES_H_

#include <span>
#include <string_view>

namespace berth {

struct ConsoleFile {
  std::string_view name;
  std::string_view bytes;
};

// The files of admin/console/web. embed.cmake writes the definition.
std::span<const ConsoleFile> ConsoleFiles();

}  // namespace berth

#endif  // BERTH_ADMIN_CONSOLE_FILES_H_
