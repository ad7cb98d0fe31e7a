#include "tests/bench/gpus.h"

#include <array>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/bench/workloads.h"

namespace berth::bench {

Size MakeGpuSize(int64_t millicores, int64_t gibibytes, int64_t milligpus) {
  NamedResource size{{"vcore", millicores}, {"memory", gibibytes << 30}};
  if (milligpus > 0) size["nvidia.com/gpu"] = milligpus;
  return std::make_shared<NamedResource>(std::move(size));
}

int64_t AddGpuNodes(Rig& rig, int scale) {
  // How many, and their cores, GiB and GPUs.
  constexpr std::array<int, 4> kKinds[] = {
      {549, 96, 384, 8}, {387, 104, 512, 2}, {107, 16, 120, 2},
      {39, 128, 768, 8}, {28, 32, 128, 4},   {22, 64, 256, 2},
      {21, 96, 768, 8},  {19, 8, 32, 1},     {17, 96, 384, 4},
      {9, 48, 368, 4},   {7, 64, 256, 8}};
  int64_t total = 0;
  for (const auto& [count, cores, gibibytes, gpus] : kKinds) {
    rig.AddNodes(
        count * scale,
        MakeGpuSize(int64_t{1000} * cores, gibibytes, int64_t{1000} * gpus),
        absl::StrCat("node-", cores, "-", gibibytes, "-", gpus, "-"),
        {{kDevicesTag, absl::StrCat("nvidia.com/gpu=", gpus)}});
    total += int64_t{1000} * gpus * count * scale;
  }
  return total;
}

Size RandomPod(std::mt19937& random) {
  static const std::vector<Size> sizes = [] {
    std::vector<Size> all;
    for (const int64_t gpus :
         {0, 0, 0, 50, 110, 160, 230, 320, 370, 470, 470, 590, 650, 810, 810})
      for (int64_t step = 1; step <= 12; ++step)
        all.insert(all.end(), 3,
                   MakeGpuSize(1000 + 700 * step, 4 + 3 * step, gpus));
    for (int64_t step = 1; step <= 24; ++step)
      all.insert(all.end(), 20,
                 MakeGpuSize(3000 + 600 * step, 8 + 2 * step, 1000));
    for (const int64_t gpus : {2, 2, 4, 4, 8, 8, 8, 8})
      all.push_back(MakeGpuSize(9000 * gpus, 40 * gpus, 1000 * gpus));
    return all;
  }();
  return sizes[random() % sizes.size()];
}

Measurement GpuAsks(int scale) {
  Rig rig("{name: default}");
  const int64_t total = AddGpuNodes(rig, scale);
  rig.AddApplication("app-0", "root.default");
  std::mt19937 random(1);
  std::vector<Size> sizes;
  for (int64_t asked = 0; asked < total;) {
    Size size = RandomPod(random);
    const auto gpus = size->find("nvidia.com/gpu");
    if (gpus == size->end()) continue;
    asked += gpus->second;
    sizes.push_back(std::move(size));
  }
  rig.TakeSeconds();
  const int count = static_cast<int>(sizes.size());
  const int64_t placed =
      rig.SendMany(count, [&](int i) { return AskOf(0, i, sizes[i]); });
  Expect(placed > count * 9 / 10, "most asks are placed");
  rig.CheckBooks();
  return {.seconds = rig.TakeSeconds(), .decisions = placed};
}

}  // namespace berth::bench
