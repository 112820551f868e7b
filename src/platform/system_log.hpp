#pragma once

#include <cstdint>
#include <string_view>

#include "platform/system_files.hpp"

/// Sending lines to the machine's logs, in the facility `user`. Each call throws InputError with
/// the path and the cause.
namespace hotsoak {

/// By syslog's numbers, so the lower is the graver.
enum class Severity : std::uint8_t { critical = 2, error = 3, warning = 4, info = 6 };

/// Proves that a daemon listens on `/dev/log`, and sends nothing.
void require_system_log(const SystemFiles& files);

/// Waits at most a second for a daemon that has stopped reading.
void send_to_system_log(const SystemFiles& files, std::string_view tag, Severity severity,
                        std::string_view line);

void send_to_kernel_log(const SystemFiles& files, std::string_view tag, Severity severity,
                        std::string_view line);

}  // namespace hotsoak
