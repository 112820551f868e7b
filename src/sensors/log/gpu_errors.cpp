// What NVIDIA's drivers write to the kernel log.
#include <regex>

#include "base/text.hpp"
#include "base/units.hpp"
#include "sensors/log/logged_errors.hpp"

namespace hotsoak {
namespace {

class XidDecoder {
 public:
  explicit XidDecoder(Seconds now) : errors_(now) {}

  void take(const LogRecord& record) {
    const std::string& line = record.text;
    std::smatch parts;
    if (line.find("Xid (") != std::string::npos) {
      if (std::regex_search(line, parts, xid_)) take_xid(parts, record.time);
    } else if (!line.starts_with("NVRM: ")) {
      return;
    } else if (line.starts_with("NVRM: loading NVIDIA UNIX")) {
      cure("");
    } else if (std::regex_search(line, parts, uuid_)) {
      introduced_ = address_of(parts.str(1));
      identities_[introduced_].uuid = parts.str(2);
    } else if (std::regex_search(line, parts, serial_)) {
      identities_[parts[1].matched ? address_of(parts.str(1)) : introduced_].serial = parts.str(2);
    }
  }

  std::vector<Fields> rows() {
    for (auto& [key, message] : errors_.messages()) {
      message.serial = identities_[message.pci_address].serial;
      message.uuid = identities_[message.pci_address].uuid;
    }
    return errors_.rows();
  }

 private:
  struct Identity {
    std::string uuid;
    std::string serial;
  };

  /// The driver leaves out the function, and old ones the domain too.
  static std::string address_of(const std::string& text) {
    return (std::ranges::count(text, ':') < 2 ? "0000:" : "") + lower_case(text) + ".0";
  }

  void take_xid(const std::smatch& parts, Seconds time) {
    const bool is_switch = parts.str(1) == "SXid";
    KernelMessage message{.kind = is_switch ? KernelMessage::Kind::sxid : KernelMessage::Kind::xid,
                          .pci_address = address_of(parts.str(2)),
                          .code = parse_real(parts.str(4)),
                          .text = parts.str(5)};
    if (parts[3].matched) message.instance = parse_real(parts.str(3));
    const std::string& text = message.text;
    // A switch follows each error with lines of detail under the same code.
    if (is_switch && !text.starts_with("Fatal") && !text.starts_with("Non-fatal")) return;
    message.fatal = is_switch ? text.starts_with("Fatal") : std::regex_search(text, fatal_);
    constexpr double recovery_action_changed = 154;
    if (!is_switch && message.code == recovery_action_changed &&
        text.find(" to 0x0 ") != std::string::npos) {
      cure(message.pci_address);
    } else {
      errors_.add(std::move(message), time);
    }
  }

  /// The driver has started this GPU afresh, or with no address all of them.
  void cure(const std::string& address) {
    for (auto& [key, message] : errors_.messages())
      message.cured |= address.empty() || message.pci_address == address;
  }

  // NVRM: Xid (PCI:0000:01:00 GPU-I:05 GPU-CI:01): 94, pid=7194, Contained: SM (0x1)
  std::regex xid_{
      R"(\b(S?Xid) \((?:PCI:)?([0-9a-fA-F:]+)(?:\.\d)?(?: GPU-I:(\d{1,9}))?[^)]*\): (\d{1,9}),? *(.*))"};
  // A process can have any name, so the word must stand alone.
  std::regex fatal_{R"((^|\s)Fatal\b)"};
  std::regex uuid_{R"(GPU at (?:PCI:)?([0-9a-fA-F:]+): (GPU-\S+))"};
  std::regex serial_{
      R"((?:GPU ([0-9a-fA-F:]+)\.\d: )?GPU (?:Board Serial Number:|serial number is) (\w+))"};
  LoggedErrors errors_;
  std::map<std::string, Identity> identities_;
  /// The GPU that a line without an address is about.
  std::string introduced_;
};

}  // namespace

std::vector<Fields> gpu_errors_in(std::span<const LogRecord> records, Seconds now) {
  if (records.empty()) return {};
  XidDecoder decoder(now);
  for (const LogRecord& record : records) decoder.take(record);
  return decoder.rows();
}

}  // namespace hotsoak
