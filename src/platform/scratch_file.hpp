#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "base/units.hpp"
#include "platform/descriptor.hpp"

namespace hotsoak {

struct FileSystem {
  enum class Kind : std::uint8_t { disk, memory, network };

  Kind kind = Kind::disk;
  Bytes size{};
  /// To an ordinary user.
  Bytes free{};
};

/// The one that holds the folder; nothing if it cannot be asked.
std::optional<FileSystem> file_system_of(const std::filesystem::path& folder);

/// A new file with no name, which the kernel frees however this process ends. Calls throw
/// std::system_error.
class ScratchFile {
 public:
  explicit ScratchFile(const std::filesystem::path& folder);
  /// One that is kept in memory.
  ScratchFile();

  /// By which another process can open it while this one lives.
  [[nodiscard]] std::filesystem::path path() const;
  [[nodiscard]] int descriptor() const { return file_.number(); }
  [[nodiscard]] bool takes_direct_io() const;

  void resize(Bytes size) const;
  void write(Bytes offset, std::span<const std::byte> bytes) const;
  /// Returns how many there were.
  [[nodiscard]] std::size_t read(Bytes offset, std::span<std::byte> bytes) const;
  [[nodiscard]] std::string text() const;
  void synchronise() const;
  /// So that the next read of what has been synchronised goes to the disk.
  void forget_cache() const;

 private:
  Descriptor file_;
};

}  // namespace hotsoak
