#include "platform/installation.hpp"

namespace hotsoak {

std::filesystem::path own_executable() { return "/proc/self/exe"; }

std::filesystem::path installed_folder(const std::filesystem::path& relative) {
  return std::filesystem::read_symlink(own_executable()).parent_path().parent_path() / relative;
}

}  // namespace hotsoak
