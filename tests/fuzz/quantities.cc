// The two grammars of quantities, against each other and their own writers.

#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/quantity.h"
#include "quota/kube_quantity.h"
#include "tests/fuzz/target.h"

namespace berth {
namespace fuzz {
namespace {

void CheckAmount(absl::string_view text, const char* type,
                 const char* kube_type) {
  const absl::StatusOr<int64_t> own = ParseQuantity(type, text);
  const absl::StatusOr<int64_t> kube = ParseKubeAmount(kube_type, text);
  RequireExplained(own.status());
  RequireExplained(kube.status());
  if (own.ok()) {
    Require(*own >= 0 && ParseQuantity(type, FormatQuantity(type, *own)) == own,
            "a quantity reads back", type);
    if (text.size() <= 100 && text.find_first_of(" \t\n\v\f\r") == text.npos)
      Require(kube == own, "both grammars give one amount", type);
  }
  if (!kube.ok()) return;
  Require(*kube >= 0 &&
              ParseKubeAmount(kube_type, FormatKubeAmount(kube_type, *kube)) ==
                  kube,
          "a Kubernetes quantity reads back", kube_type);

  const absl::StatusOr<double> figure = ParseKubeFigure(text);
  Require(figure.ok(), "an amount is also a figure");
  const double scaled =
      *figure * (kube_type == absl::string_view(kCpu) ? 1000 : 1);
  const double excess = static_cast<double>(*kube) - scaled;
  Require(excess >= -scaled * 1e-15 && excess <= 1 + scaled * 1e-15,
          "an amount is its figure, rounded up", absl::StrCat(*kube));
}

void CheckQuantities(absl::string_view text) {
  CheckAmount(text, kVcore, kCpu);
  CheckAmount(text, kMemory, kMemory);
  CheckAmount(text, "gpu", "gpu");

  const absl::StatusOr<double> figure = ParseKubeFigure(text);
  RequireExplained(figure.status());
  if (figure.ok()) {
    const std::string decimal = FormatDecimal(*figure);
    Require(*figure >= 0 && std::isfinite(*figure) &&
                (decimal.size() > 100 || ParseKubeFigure(decimal) == figure),
            "a figure reads back", decimal);
  }

  const absl::StatusOr<NamedResource> resource = ParseResource(text);
  RequireExplained(resource.status());
  if (resource.ok())
    Require(ParseResource(FormatResource(*resource)) == resource,
            "a resource reads back");
}

}  // namespace
}  // namespace fuzz

FuzzTarget QuantitiesTarget() {
  return {
      .check = fuzz::CheckQuantities,
      .seeds = {"2", "500m", "1.5Gi", " 10 G ", "10GB", "1e3", "-0.0n",
                "7.999Ei", "9223372036854775807",
                "vcore=2,memory=4Gi, gpu = 1"},
      .words = {"Ki", "Ei", "E", "m", "e-1000", "e18", ".", "%", "000000000",
                "vcore=", "memory=", ",", "9223372036854775", "2147483647"}};
}

}  // namespace berth
