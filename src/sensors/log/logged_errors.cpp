#include "sensors/log/logged_errors.hpp"

#include <algorithm>
#include <utility>

#include "base/names.hpp"
#include "sensors/facts.hpp"

namespace hotsoak {

void LoggedErrors::add(KernelMessage message, Seconds time) {
  KernelMessage& kept = messages_[message.key()];
  message.count = kept.count + std::max(message.count, 1.0);
  message.age_seconds = (now_ - time).count();
  kept = std::move(message);
}

std::vector<Fields> LoggedErrors::rows() const {
  std::vector<Fields> rows;
  for (const auto& [key, message] : messages_) {
    Fields& row = rows.emplace_back(Fields{{"kind", std::string(name_of(message.kind))}});
    put_text(row, "pci_address", message.pci_address);
    put_text(row, "part", message.part);
    if (message.code > 0) put_count(row, "code", message.code);
    put_count(row, "count", message.count);
    row.merge({{"age_seconds", message.age_seconds}, {"fatal", message.fatal}});
    if (message.cured) row.set("cured", true);
    put_count(row, "instance", message.instance);
    put_text(row, "serial", message.serial);
    put_text(row, "uuid", message.uuid);
    row.set("text", message.text);
  }
  return rows;
}

}  // namespace hotsoak
