#include "cli/demo/live_workload.h"

namespace berth::demo {

const char* LiveQueuesYaml() {
  return R"(partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: research
            resources:
              guaranteed: {vcore: 1000, nvidia.com/gpu: 144}
            queues:
              - name: vision
                resources:
                  guaranteed: {nvidia.com/gpu: 48}
                  max: {nvidia.com/gpu: 64}
              - name: language
                resources:
                  guaranteed: {nvidia.com/gpu: 96}
          - name: product
            resources:
              guaranteed: {vcore: 1200, memory: 4Ti}
            queues:
              - name: serving
                resources:
                  guaranteed: {vcore: 800, memory: 3Ti}
              - name: ci
                maxapplications: 10
          - name: analytics
            resources:
              guaranteed: {vcore: 600}
              max: {vcore: 1400}
            queues:
              - name: etl
                resources:
                  max: {vcore: 1200, memory: 6Ti}
              - name: notebooks
                limits:
                  - limit: each user
                    users: ["*"]
                    maxresources: {vcore: 16}
)";
}

std::span<const NodeKind> LiveNodeKinds() {
  static constexpr NodeKind kKinds[] = {{"cpu", 96, 3, {32, 128, 0}},
                                        {"gpu", 24, 1, {64, 512, 8}}};
  return kKinds;
}

std::span<const JobKind> LiveJobKinds() {
  static constexpr JobKind kKinds[] = {
      // Over the queue's maximum of GPUs.
      {"train-detector", "root.research.vision", {8, 64, 4}, 4, 60, 8},
      // Too few whole nodes are free for the gang.
      {"pretrain", "root.research.language", {16, 256, 8}, 8, 80, 3, true},
      // Larger than any node.
      {"index-corpus", "root.research.language", {16, 1024, 0}, 1, 60, 1},
      {"storefront", "root.product.serving", {4, 12, 0}, 24, 180, 10},
      // Over the queue's limit of applications.
      {"build", "root.product.ci", {8, 16, 0}, 6, 20, 13},
      // Over the queue's maximum of cores.
      {"rollup", "root.analytics.etl", {4, 16, 0}, 40, 45, 11},
      // Over the limit of one user.
      {"notebook", "root.analytics.notebooks", {8, 32, 0}, 1, 90, 12}};
  return kKinds;
}

}  // namespace berth::demo
