#include "platform/system_log.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "base/errors.hpp"
#include "platform/descriptor.hpp"
#include "platform/native.hpp"

namespace hotsoak {
namespace {

int priority_of(LogLevel level) {
  constexpr int user_facility = 8;
  return user_facility + static_cast<int>(level);
}

InputError cannot_send(const std::filesystem::path& path, int cause, std::string_view fix) {
  return InputError{fmt::format("cannot write to {}: {}; {}", path.string(),
                                std::generic_category().message(cause), fix)};
}

InputError no_daemon(const SystemFiles& files, int cause) {
  return cannot_send(files.locate(native::system_log_socket()), cause,
                     "start a syslog daemon, mount its socket there, or drop --syslog");
}

/// Each line gets a new connection, so that the daemon may restart during a run. The C library's
/// `syslog` is not used, because it hides failures and can block for ever.
Descriptor connect_to_daemon(const SystemFiles& files) {
  const std::string path = files.locate(native::system_log_socket());
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (path.size() >= sizeof address.sun_path) throw no_daemon(files, ENAMETOOLONG);
  path.copy(std::data(address.sun_path), path.size());
  for (const int kind : {SOCK_DGRAM, SOCK_STREAM}) {
    Descriptor daemon = native::open_socket(AF_UNIX, kind);
    const timeval patience{.tv_sec = 1, .tv_usec = 0};
    setsockopt(daemon.number(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (connect(daemon.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
      return daemon;
    if (errno != EPROTOTYPE) throw no_daemon(files, errno);
  }
  throw no_daemon(files, EPROTOTYPE);
}

}  // namespace

void require_system_log(const SystemFiles& files) { connect_to_daemon(files); }

void send_to_system_log(const SystemFiles& files, std::string_view tag, LogLevel level,
                        std::string_view line) {
  const Descriptor daemon = connect_to_daemon(files);
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  std::string text =
      fmt::format("<{}>{:%b %e %T} {}[{}]: {}", priority_of(level), local, tag, getpid(), line);
  int kind = 0;
  socklen_t length = sizeof kind;
  getsockopt(daemon.number(), SOL_SOCKET, SO_TYPE, &kind, &length);
  if (kind == SOCK_STREAM) text += '\0';
  if (send(daemon.number(), text.data(), text.size(), MSG_NOSIGNAL) < 0)
    throw no_daemon(files, errno);
}

void send_to_kernel_log(const SystemFiles& files, std::string_view tag, LogLevel level,
                        std::string_view line) {
  // The kernel refuses a longer record.
  constexpr std::size_t longest = 900;
  const std::string text =
      fmt::format("<{}>{}: {}\n", priority_of(level), tag, line.substr(0, longest));
  const std::filesystem::path path = files.locate("/dev/kmsg");
  // Opened for each line, since the kernel limits one open file to ten lines in five seconds.
  const Descriptor log(open(path.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC));
  if (log.number() < 0 || write(log.number(), text.data(), text.size()) < 0)
    throw cannot_send(path, errno, "--syslog-dmesg needs root");
}

}  // namespace hotsoak
