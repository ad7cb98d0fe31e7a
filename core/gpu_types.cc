#include "core/gpu_types.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace berth {
namespace {

// A list, since clusters also count network cards, disks and licences, and
// those are no reason to pack a node or to keep work off it.
constexpr auto kWords = std::to_array<absl::string_view>(
    {"dcu", "hpu", "ipu", "mig", "mlu", "npu", "tpu", "xpu"});
constexpr auto kStems = std::to_array<absl::string_view>(
    {"accelerator", "ascend", "fpga", "gaudi", "gpu", "neuron"});

}  // namespace

bool IsGpuLike(absl::string_view type) {
  const std::string name = absl::AsciiStrToLower(type);
  for (const absl::string_view word :
       absl::StrSplit(name, absl::ByAnyChar("./-_0123456789"))) {
    if (std::ranges::count(kWords, word) > 0) return true;
  }
  return std::ranges::any_of(kStems, [&](absl::string_view stem) {
    return absl::StrContains(name, stem);
  });
}

}  // namespace berth
