#include <gmock/gmock.h>

#include <string_view>

#include "device/backend.hpp"
#include "run/worker/cpu_limit.hpp"

int main(int argc, char** argv) {
  // The planner and the workers ask these of a child that runs the same program.
  if (argc == 2 && std::string_view(argv[1]) == "__backend") {
    hotsoak::report_backend_obstacle();
    return 0;
  }
  if (argc == 2 && std::string_view(argv[1]) == "__cpu-limit") {
    hotsoak::report_cpu_limit();
    return 0;
  }
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
