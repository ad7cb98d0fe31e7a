// Makes a libFuzzer program of the target that BERTH_FUZZ_TARGET names.

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/fuzz/target.h"

// `PROGRAM --prepare DIR` writes the seeds into DIR/corpus and the dictionary
// into DIR/words, and ends.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  if (*count != 3 || (*arguments)[1] != std::string("--prepare")) return 0;
  const std::string directory = (*arguments)[2];
  const berth::FuzzTarget target = berth::BERTH_FUZZ_TARGET();
  bool written = true;
  for (size_t i = 0; i < target.seeds.size(); ++i) {
    std::ofstream seed(absl::StrCat(directory, "/corpus/seed-", i),
                       std::ios::binary);
    written &= (seed << target.seeds[i] << std::flush).good();
  }
  std::ofstream words(directory + "/words");
  for (const std::string& word : target.words) {
    words << '"';
    for (const unsigned char byte : word)
      words << absl::StrCat("\\x", absl::Hex(byte, absl::kZeroPad2));
    words << "\"\n";
  }
  std::exit(written && words.flush().good() ? EXIT_SUCCESS : EXIT_FAILURE);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto check = berth::BERTH_FUZZ_TARGET().check;
  check({reinterpret_cast<const char*>(data), size});
  return 0;
}
