#include "sensors/device_files.hpp"

#include <fcntl.h>

#include <fmt/format.h>

#include <cerrno>

#include "platform/descriptor.hpp"

namespace hotsoak {
namespace {

FileAccess try_to_open(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (file.number() >= 0) return FileAccess::works;
  if (errno == EPERM || errno == EACCES) return FileAccess::denied;
  return errno == EIO ? FileAccess::fails : FileAccess::unknown;
}

}  // namespace

FileAccess try_gpu_file(const SystemFiles& files, const std::string& pci_address) {
  const auto minor = files.numeric_field(
      fmt::format("/proc/driver/nvidia/gpus/{}/information", pci_address), "Device Minor");
  return minor ? try_to_open(files.locate(fmt::format("/dev/nvidia{:.0f}", *minor)))
               : FileAccess::unknown;
}

bool is_denied_gpus(const SystemFiles& files) {
  return try_to_open(files.locate("/dev/nvidiactl")) == FileAccess::denied;
}

}  // namespace hotsoak
