#include "platform/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "base/errors.hpp"
#include "base/sweeper.hpp"

namespace hotsoak {
namespace {

InputError cannot_write(const std::filesystem::path& path, std::error_code cause) {
  const char* mend = "choose another place";
  if (cause == std::errc::no_such_file_or_directory) mend = "create its folder first";
  if (cause == std::errc::no_space_on_device || cause.value() == EDQUOT) mend = "free some space";
  return InputError{fmt::format("cannot write {}: {}; {}", path.string(), cause.message(), mend)};
}

std::error_code last_error() { return {errno, std::generic_category()}; }

bool write_out(std::FILE* file, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
}

bool write_durably(std::FILE* file, std::string_view text) {
  // Pipes and terminals have nothing to synchronise, and say so with EINVAL.
  return write_out(file, text) && (fdatasync(fileno(file)) == 0 || errno == EINVAL);
}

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
  // A rename would go ahead where the file's owner meant it to be left alone.
  if (fs::exists(existing) && access(target.c_str(), W_OK) != 0)
    throw cannot_write(path, last_error());

  // Random, since hosts that share a file system also share process numbers.
  const fs::path draft =
      target.parent_path() / fmt::format(".hotsoak-{:08x}.tmp", std::random_device()());
  const Sweeper sweeper({draft});
  const File file(std::fopen(draft.c_str(), "wxe"), std::fclose);
  if (!file) throw cannot_write(path, last_error());
  if (fs::exists(existing)) fs::permissions(draft, existing.permissions(), error);
  if (!write_durably(file.get(), text) || std::rename(draft.c_str(), target.c_str()) != 0)
    throw cannot_write(path, last_error());
}

void write_standard_output(std::string_view text) {
  if (!write_out(stdout, text)) {
    throw InputError("cannot write to standard output: " + last_error().message());
  }
}

void write_standard_error(std::string_view text) { write_out(stderr, text); }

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
