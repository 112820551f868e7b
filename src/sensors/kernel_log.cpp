#include "sensors/kernel_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <map>
#include <regex>

#include "base/text.hpp"
#include "platform/descriptor.hpp"

namespace hotsoak {
namespace {

/// The kernel's log device returns one record for each read, and never reports an end of file.
std::optional<std::string> read_log(const std::filesystem::path& path) {
  const Descriptor log(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (log.number() < 0) return std::nullopt;
  std::string text;
  // Bounded, since a broken driver can write as fast as this reads.
  for (std::array<char, 8192> record{}; text.size() < mebibytes(64).count;) {
    const ssize_t length = read(log.number(), record.data(), record.size());
    // EPIPE says that records were overwritten, and the next read goes on.
    if (length < 0 && errno == EPIPE) continue;
    if (length <= 0) break;
    text.append(record.data(), static_cast<std::size_t>(length));
  }
  return text;
}

}  // namespace

std::optional<std::vector<Fields>> logged_gpu_errors(const SystemFiles& files) {
  const auto log = read_log(files.locate("/dev/kmsg"));
  if (!log) return std::nullopt;
  // 4,812,5123456,-;NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.
  const std::regex form(
      R"(^\d+,\d+,(\d{1,18}),[^;]*;.*?\b(S?Xid) \((?:PCI:)?([0-9a-fA-F:]+)(?:\.\d)?\): (\d{1,9}),? *(.*))");
  const double uptime = files.number("/proc/uptime").value_or(0);
  std::map<std::string, Fields> errors;
  for (const std::string& line : split(*log, '\n')) {
    std::smatch parts;
    if (line.find("Xid (") == std::string::npos || line.size() > 2048 ||
        !std::regex_search(line, parts, form))
      continue;
    // A switch follows each error with lines of detail under the same code.
    const std::string text = parts.str(5);
    if (parts.str(2) == "SXid" && !text.starts_with("Fatal") && !text.starts_with("Non-fatal"))
      continue;
    const std::string address = lower_case(parts.str(3)) + ".0";
    const bool is_fatal = parts.str(2) == "SXid" ? text.starts_with("Fatal")
                                                 : text.find("Fatal") != std::string::npos;
    Fields& error = errors[address + parts.str(2) + parts.str(4) + (is_fatal ? "!" : "")];
    error = {
        {"kind", parts.str(2)},
        {"pci_address", address},
        {"code", parse_count(parts.str(4))},
        {"count", static_cast<std::int64_t>(error.has("count") ? error.count("count") + 1 : 1)},
        {"age_seconds", std::max(uptime - (parse_real(parts.str(1)) / 1e6), 0.0)},
        {"fatal", is_fatal},
        {"text", text}};
  }
  std::vector<Fields> rows;
  for (auto& [key, error] : errors) rows.push_back(std::move(error));
  return rows;
}

}  // namespace hotsoak
