#include "model/facts.hpp"

#include <fmt/format.h>

#include <array>

#include "base/names.hpp"

namespace hotsoak {

std::span<const std::string_view> names_of(KernelMessage::Kind /*any*/) {
  static constexpr std::array<std::string_view, 10> names{
      "other", "Xid",   "SXid",    "machine_check", "memory",
      "pcie",  "drive", "adapter", "probe",         "lost"};
  return names;
}

std::string KernelMessage::key() const {
  return fmt::format("{} {} {} {} {} {}", pci_address, name_of(kind), part, code,
                     instance.value_or(-1), fatal);
}

}  // namespace hotsoak
