#include <gmock/gmock.h>

#include "cli/commands/child_roles.hpp"

int main(int argc, char** argv) {
  if (hotsoak::serve_as_child({argv + 1, argv + argc})) return 0;
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
