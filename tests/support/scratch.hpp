#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace hotsoak::test {

/// A folder that is removed with the object.
class ScratchFolder {
 public:
  explicit ScratchFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ScratchFolder(ScratchFolder&&) = delete;
  ScratchFolder& operator=(ScratchFolder&&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Makes the folders on the way too.
  void write(const std::filesystem::path& name, std::string_view content) const;
  /// Empty if there is no such file.
  [[nodiscard]] std::string read(const std::filesystem::path& name) const;

 private:
  std::filesystem::path path_;
};

/// The message of the InputError that `action` throws.
std::string refusal_of(const std::function<void()>& action);

}  // namespace hotsoak::test
