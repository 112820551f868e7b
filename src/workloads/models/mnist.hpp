#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

/// Data in MNIST's format. Errors are InputErrors that name the file.
namespace hotsoak::mnist {

inline constexpr std::size_t side = 28;
inline constexpr std::size_t pixels = side * side;
inline constexpr std::size_t classes = 10;

struct Images {
  std::vector<std::uint8_t> shades;
  std::vector<std::uint8_t> labels;
};

/// Finds the file of that name, with or without `.gz`.
std::optional<std::filesystem::path> find_file(const std::filesystem::path& folder,
                                               const std::string& name);

/// The set whose files start with `prefix`, `train` or `t10k`: plain or gzipped, in the folder or
/// where torchvision puts them under it. Nothing if neither of its two files is there.
std::optional<Images> read(const std::filesystem::path& folder, const std::string& prefix);

/// Makes seven-segment digits, each shifted, thickened and speckled according to the seed.
Images generate(std::uint64_t seed, std::size_t count);

struct Archive {
  std::string name;
  std::string sha256;
};

/// MNIST itself, by Yann LeCun, Corinna Cortes and Christopher Burges.
std::vector<Archive> archives();

/// Downloads the missing archives from HOTSOAK_MNIST_URL, or else from the public mirror. A file
/// gets its final name only after its digest is verified.
void download(const std::filesystem::path& folder, std::span<const Archive> wanted,
              const std::function<void()>& progress);

}  // namespace hotsoak::mnist
