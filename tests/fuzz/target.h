#ifndef BERTH_TESTS_FUZZ_TARGET_H_
#define BERTH_TESTS_FUZZ_TARGET_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace berth {

// One kind of input, with what must hold for all of it. libFuzzer runs these
// through entry.cc, and the ordinary tests through targets_test.cc.
struct FuzzTarget {
  // Throws if a property does not hold for `input`.
  void (*check)(absl::string_view input);
  std::vector<std::string> seeds;
  // What mutations insert.
  std::vector<std::string> words;
};

// Those with files among their seeds must be called in the project's root.
FuzzTarget QuantitiesTarget();
FuzzTarget SelectorsTarget();
FuzzTarget DurationsTarget();
FuzzTarget AclsTarget();
FuzzTarget ConfigTarget();
FuzzTarget TracesTarget();
FuzzTarget UrlsTarget();
FuzzTarget RequestsTarget();

namespace fuzz {

// Throws, with the property and the `evidence`, unless it `holds`.
void Require(bool holds, absl::string_view property,
             absl::string_view evidence = "");

// Requires a line that is not empty and is safe in a terminal.
void RequireMessage(absl::string_view line);
// The same for each line of an error. An OK status passes.
void RequireExplained(const absl::Status& status);

// Adds the content of each file under `directory`, in the order of their paths.
void AddFiles(const std::string& directory, std::vector<std::string>& seeds);

}  // namespace fuzz

}  // namespace berth

#endif  // BERTH_TESTS_FUZZ_TARGET_H_
