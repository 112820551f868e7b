#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "device/network.hpp"

namespace hotsoak {

/// A Hugging Face weights file. Every error is an InputError that names it.
class Safetensors {
 public:
  /// Reads only the header.
  explicit Safetensors(std::filesystem::path path);

  /// Throws unless the file has all of that weight, in its shape.
  void require(const Weight& weight) const;
  [[nodiscard]] std::vector<float> read(const Weight& weight) const;

 private:
  struct Entry {
    std::string type;
    Extents extents;
    std::size_t first_byte, end_byte;
  };

  [[nodiscard]] const Entry& entry_for(const Weight& weight, const std::string& name) const;
  [[noreturn]] void refuse(const std::string& problem) const;

  std::filesystem::path path_;
  std::size_t data_start_ = 0;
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
