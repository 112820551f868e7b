#include <gmock/gmock.h>

#include "support/child_roles.hpp"

int main(int argc, char** argv) {
  if (hotsoak::test::answered_as_child({argv + 1, argv + argc})) return 0;
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
