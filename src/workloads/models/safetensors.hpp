#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "device/network.hpp"

namespace hotsoak {

/// Hugging Face weights, in one file or in several with an index. Every error is an InputError that
/// names the file.
class Safetensors {
 public:
  /// Takes a model's folder, its index or one of its files. Reads only the headers.
  explicit Safetensors(const std::filesystem::path& path);

  /// Throws unless the files have all of that weight, in its shape.
  void require(const Weight& weight) const;
  /// Reads the weight from its element `first` on. Several threads may call it at once. A weight
  /// that is stored transposed must be read whole.
  void read(const Weight& weight, std::size_t first, std::span<float> values) const;

 private:
  struct Entry {
    std::filesystem::path file;
    std::string type;
    Extents extents;
    /// From the start of the file.
    std::size_t first_byte, end_byte;
  };

  void add_file(const std::filesystem::path& path);
  [[nodiscard]] const Entry& entry_for(const Weight& weight, std::size_t part) const;

  /// The one file, or the index.
  std::filesystem::path path_;
  /// Keyed by name, without the prefix that a model with a head adds to its base model's names.
  std::map<std::string, Entry> entries_;
};

struct NamedArray {
  std::string name;
  Extents extents;
  std::span<const double> values;
};

/// Writes them as F64. Throws InputError.
void write_safetensors(const std::filesystem::path& path, std::span<const NamedArray> arrays);

}  // namespace hotsoak
