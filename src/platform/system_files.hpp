#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hotsoak {

/// Reads `/proc`, `/sys` and `/dev`. What is missing or unreadable is unknown, never an error.
class SystemFiles {
 public:
  /// Under `HOTSOAK_SYSTEM_ROOT` if that is set, for a container that mounts the host's elsewhere.
  SystemFiles();
  explicit SystemFiles(std::filesystem::path root) : root_(std::move(root)) {}

  /// The path with the system root put in front.
  [[nodiscard]] std::filesystem::path locate(const std::filesystem::path& path) const {
    return root_ / path.relative_path();
  }
  /// The path with its links resolved. Empty if it does not exist.
  [[nodiscard]] std::filesystem::path resolve(const std::filesystem::path& path) const;
  [[nodiscard]] bool exists(const std::filesystem::path& path) const;
  /// The file's text, without blanks at either end.
  [[nodiscard]] std::optional<std::string> text(const std::filesystem::path& path) const;
  /// The number that the file starts with.
  [[nodiscard]] std::optional<double> number(const std::filesystem::path& path) const;
  /// What follows `key` in a file of `key value`, `key: value` or `key=value` lines.
  [[nodiscard]] std::optional<std::string> field(const std::filesystem::path& path,
                                                 std::string_view key) const;
  [[nodiscard]] std::optional<double> numeric_field(const std::filesystem::path& path,
                                                    std::string_view key) const;
  /// The entries whose names start with `prefix`, sorted, as paths to pass back in.
  [[nodiscard]] std::vector<std::filesystem::path> list(const std::filesystem::path& folder,
                                                        std::string_view prefix = "") const;

 private:
  std::filesystem::path root_;
};

}  // namespace hotsoak
