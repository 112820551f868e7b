// What libFuzzer calls. HOTSOAK_HARNESS names the harness.

#include <algorithm>
#include <stdexcept>

#include "fuzz/harness.hpp"
#include "platform/environment.hpp"

namespace fuzz = hotsoak::test::fuzz;

namespace {

const fuzz::Harness& chosen_harness() {
  const std::string name = hotsoak::environment_variable("HOTSOAK_HARNESS").value_or("");
  const auto found = std::ranges::find(fuzz::harnesses(), name, &fuzz::Harness::name);
  if (found == fuzz::harnesses().end()) throw std::invalid_argument("no harness is named " + name);
  return *found;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t capacity);

int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const fuzz::Harness& harness = chosen_harness();
  static const hotsoak::test::ScratchFolder folder;
  harness.take({data, size}, folder);
  return 0;
}

/// Changes of bytes alone seldom get past a format's syntax.
std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t capacity,
                                    unsigned seed) {
  if (seed % 2 == 0) return LLVMFuzzerMutate(data, size, capacity);
  return fuzz::with_awkward_word({data, size}, seed).copy(data, capacity);
}
}
// NOLINTEND(readability-identifier-naming)
