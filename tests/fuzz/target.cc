#include "tests/fuzz/target.h"

#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/text.h"

namespace berth::fuzz {

void Require(bool holds, absl::string_view property,
             absl::string_view evidence) {
  if (holds) return;
  throw std::runtime_error(
      absl::StrCat("it is not so that ", property, ": ", Printable(evidence)));
}

void RequireMessage(absl::string_view line) {
  Require(!line.empty() && Printable(line) == line,
          "a message is printable text", line);
}

void RequireExplained(const absl::Status& status) {
  if (status.ok()) return;
  for (const absl::string_view line : absl::StrSplit(status.message(), '\n'))
    RequireMessage(line);
}

void AddFiles(const std::string& directory, std::vector<std::string>& seeds) {
  const std::set<std::filesystem::path> paths(
      std::filesystem::directory_iterator(directory), {});
  for (const std::filesystem::path& path : paths) {
    std::ifstream file(path, std::ios::binary);
    seeds.emplace_back(std::istreambuf_iterator<char>(file),
                       std::istreambuf_iterator<char>());
  }
}

}  // namespace berth::fuzz
