#include <gmock/gmock.h>

#include <string_view>

#include "device/backend.hpp"

int main(int argc, char** argv) {
  // The planner asks this of a child that runs the same program.
  if (argc == 2 && std::string_view(argv[1]) == "__gpu-code") {
    hotsoak::report_gpu_code();
    return 0;
  }
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
