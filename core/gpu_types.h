#ifndef BERTH_CORE_GPU_TYPES_H_
#define BERTH_CORE_GPU_TYPES_H_

#include "absl/strings/string_view.h"

namespace berth {

// Whether the name of a resource type says that it is a GPU or the like, as do
// `nvidia.com/gpu`, `google.com/tpu` and `aws.amazon.com/neuroncore`.
bool IsGpuLike(absl::string_view type);

}  // namespace berth

#endif  // BERTH_CORE_GPU_TYPES_H_
