#include "platform/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <optional>
#include <random>

#include "base/errors.hpp"
#include "platform/descriptor.hpp"
#include "platform/native.hpp"

namespace hotsoak {
namespace {

InputError cannot_write(const std::filesystem::path& path, std::error_code cause) {
  const char* fix = "choose another place";
  if (cause == std::errc::no_such_file_or_directory) fix = "create its folder first";
  if (cause == std::errc::no_space_on_device || cause.value() == EDQUOT) fix = "free some space";
  return InputError{fmt::format("cannot write {}: {}; {}", path.string(), cause.message(), fix)};
}

std::error_code last_error() { return {errno, std::generic_category()}; }

bool write_out(std::FILE* file, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
}

bool write_durably(std::FILE* file, std::string_view text) {
  return write_out(file, text) && native::make_durable(fileno(file));
}

/// Calls `step`, which may only make system calls, and returns its error number. It runs in a
/// short-lived child outside our process group, so it finishes even if we are killed meanwhile.
int run_even_if_killed(const auto& step) {
  // Some network libraries forbid fork. vfork copies no memory, so they allow it. macOS calls it
  // deprecated, and makes it a fork.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions): there is no program to spawn
#pragma GCC diagnostic pop
  if (child == 0) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    setpgid(0, 0);
    _exit(step());
  }
  if (child < 0) return step();
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return errno;
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

/// The new content of a file, which is written beside the file and then renamed over it.
struct Draft {
  std::filesystem::path path;
  std::string_view text;
  /// The permissions of the file that it replaces, if there is one.
  std::optional<mode_t> mode;

  [[nodiscard]] bool write_to(const Descriptor& file) const {
    if (mode) fchmod(file.number(), *mode);
    for (std::string_view rest = text; !rest.empty();) {
      const ssize_t written = write(file.number(), rest.data(), rest.size());
      if (written < 0) return false;
      rest.remove_prefix(static_cast<std::size_t>(written));
    }
    return native::make_durable(file.number());
  }

  /// Returns an error number, or 0. `unnamed` leads to a file with no name that already holds the
  /// text. If there is none, or it cannot be linked, the text is written under the draft's name.
  [[nodiscard]] int replace(const std::filesystem::path& target, const std::string& unnamed) const {
    if (unnamed.empty() ||
        linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      const Descriptor file(open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
      if (file.number() < 0) return errno;
      if (!write_to(file)) return abandon();
    }
    return std::rename(path.c_str(), target.c_str()) == 0 ? 0 : abandon();
  }

  /// Removes the draft after a call has failed, and returns that call's error number.
  [[nodiscard]] int abandon() const {
    const int cause = errno;
    unlink(path.c_str());
    return cause;
  }
};

}  // namespace

OutputFile::OutputFile(std::filesystem::path path, Mode mode)
    : path_(std::move(path)),
      file_(std::fopen(path_.c_str(), mode == Mode::append ? "ae" : "wxe"), std::fclose) {
  if (!file_) throw cannot_write(path_, last_error());
}

void OutputFile::write(std::string_view text) {
  if (!write_durably(file_.get(), text)) throw cannot_write(path_, last_error());
}

void OutputFile::write_lazily(std::string_view text) {
  if (!write_out(file_.get(), text)) throw cannot_write(path_, last_error());
}

void replace_file(const std::filesystem::path& path, std::string_view text) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path target = fs::is_symlink(path, error)
                              ? fs::weakly_canonical(path.parent_path() / fs::read_symlink(path))
                              : path;
  const fs::file_status existing = fs::status(target, error);
  // A rename ignores the file's own permissions, so a read-only file has to be refused here.
  if (fs::exists(existing) && access(target.c_str(), W_OK) != 0)
    throw cannot_write(path, last_error());

  const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
  // The name is random, since hosts that share a file system may use the same process number.
  Draft draft{.path = folder / fmt::format(".hotsoak-{:08x}.tmp", std::random_device()()),
              .text = text,
              .mode = std::nullopt};
  if (fs::exists(existing)) draft.mode = static_cast<mode_t>(existing.permissions());

  const native::UnnamedFile unnamed = native::open_unnamed_file(folder);
  if (unnamed.file.number() >= 0 && !draft.write_to(unnamed.file))
    throw cannot_write(path, last_error());
  if (const int cause =
          run_even_if_killed([&] { return draft.replace(target, unnamed.link_source); });
      cause != 0)
    throw cannot_write(path, {cause, std::generic_category()});
}

void write_standard_output(std::string_view text) {
  if (!write_out(stdout, text)) {
    throw InputError("cannot write to standard output: " + last_error().message());
  }
}

void write_standard_error(std::string_view text) { write_out(stderr, text); }

bool is_owned_by_this_user(const std::filesystem::path& path) {
  struct stat found{};
  return lstat(path.c_str(), &found) == 0 && found.st_uid == geteuid();
}

bool is_standard_output(std::string_view place) {
  return place == "-" || place == "/dev/stdout" || place == "/dev/fd/1";
}

bool is_stream(std::string_view place) {
  std::error_code ignored;
  const auto status = std::filesystem::status(place, ignored);
  return place.starts_with("/dev/fd/") || place == "/dev/stderr" ||
         (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status));
}

}  // namespace hotsoak
