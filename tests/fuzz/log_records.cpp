// The harness of the kernel log.

#include "fuzz/harness.hpp"
#include "sensors/log/kernel_log.hpp"

namespace hotsoak::test::fuzz {

bool take_kernel_log(std::string_view input, const ScratchFolder& folder) {
  folder.write("dev/kmsg", input);
  Inventory seen;
  KernelLog(SystemFiles(folder.path())).read_into(seen);
  for (const auto& [table, rows] : seen.tables) {
    for (const Fields& row : rows) {
      const auto message = facts_in<KernelMessage>(row);
      require(message.count >= 1 && message.age_seconds >= 0, "a message was logged in the past");
    }
  }
  return true;
}

}  // namespace hotsoak::test::fuzz
