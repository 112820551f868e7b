#include "workloads/models/safetensors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hotsoak {
namespace {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

/// Real headers take tens of kilobytes.
constexpr std::uint64_t largest_header = mebibytes(16).count;
/// The most commas and opening brackets that a header may have. A tensor takes about ten.
constexpr std::ptrdiff_t most_marks = 1'000'000;

std::string plain_name(std::string name) {
  for (const std::string_view prefix : {"bert.", "transformer.", "resnet."}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  // Files converted from TensorFlow keep its names for a norm's weights.
  if (name.ends_with(".gamma")) return name.substr(0, name.rfind('.')) + ".weight";
  return name.ends_with(".beta") ? name.substr(0, name.rfind('.')) + ".bias" : name;
}

std::optional<DType> type_named(const std::string& name) {
  const std::map<std::string, DType> types{
      {"F64", DType::fp64}, {"F32", DType::fp32}, {"F16", DType::fp16}, {"BF16", DType::bf16}};
  return types.contains(name) ? std::optional(types.at(name)) : std::nullopt;
}

bool are_counts(const nlohmann::json& list) {
  return std::ranges::all_of(list, &nlohmann::json::is_number_unsigned);
}

/// Also false for NaN, and for an F64 that would become infinite.
bool fits_a_float(double value) { return std::abs(value) <= std::numeric_limits<float>::max(); }

/// The shape that the file stores under each of the weight's names.
Extents stored_extents(const Weight& weight) {
  Extents extents = weight.extents;
  extents.front() /= weight.names.size();
  if (weight.is_stored_transposed) std::ranges::reverse(extents);
  return extents;
}

std::vector<float> transposed(const std::vector<float>& matrix, std::size_t columns) {
  const std::size_t rows = matrix.size() / columns;
  std::vector<float> turned(matrix.size());
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column)
      turned[(column * rows) + row] = matrix[(row * columns) + column];
  }
  return turned;
}

bool read_bytes(std::istream& file, std::span<std::byte> bytes) {
  return file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)).good();
}

void write_bytes(std::ostream& file, std::span<const std::byte> bytes) {
  file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

}  // namespace

Safetensors::Safetensors(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  if (std::filesystem::is_directory(path_, error)) path_ /= "model.safetensors";
  const std::uintmax_t size = std::filesystem::file_size(path_, error);
  std::ifstream file(path_, std::ios::binary);
  if (error || !file) refuse("cannot be read: " + (error ? error.message() : "no permission"));

  std::uint64_t length = 0;
  read_bytes(file, std::as_writable_bytes(std::span(&length, 1)));
  if (std::string_view(reinterpret_cast<const char*>(&length), sizeof length) == "version ")
    refuse("is a Git LFS pointer; fetch the weights with 'git lfs pull'");
  if (file.peek() != '{')
    refuse("is not in the safetensors format; give the model's model.safetensors");
  if (length > largest_header)
    refuse(fmt::format("has a header over the limit of {}, or is not in the safetensors format",
                       format_bytes({largest_header})));
  std::string header(length, ' ');
  if (!read_bytes(file, std::as_writable_bytes(std::span(header))))
    refuse("is cut short in its header; fetch it again");
  const auto is_mark = [](char letter) { return letter == ',' || letter == '[' || letter == '{'; };
  if (std::ranges::count_if(header, is_mark) > most_marks)
    refuse(fmt::format("has over {} values in its header, the limit", most_marks));
  data_start_ = sizeof length + length;
  try {
    const auto json = nlohmann::json::parse(header);
    for (const auto& [name, item] : json.items()) {
      if (name == "__metadata__") continue;
      if (!are_counts(item.at("shape")) || !are_counts(item.at("data_offsets")))
        refuse(fmt::format("has a damaged header at '{}'; fetch it again", name));
      const Entry entry{item.at("dtype"), item.at("shape"), item.at("data_offsets").at(0),
                        item.at("data_offsets").at(1)};
      if (entry.end_byte > size - data_start_) refuse("is cut short; fetch it again");
      entries_[plain_name(name)] = entry;
    }
  } catch (const nlohmann::json::exception&) {
    refuse("has a damaged header; fetch it again");
  }
}

void Safetensors::refuse(const std::string& problem) const {
  throw InputError(fmt::format("{} {}", path_.string(), problem));
}

const Safetensors::Entry& Safetensors::entry_for(const Weight& weight,
                                                 const std::string& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end())
    refuse(fmt::format("has no '{}', so it is not of this --model", name));
  const Entry& entry = found->second;
  const std::optional<DType> type = type_named(entry.type);
  if (!type) refuse(fmt::format("holds '{}' as {}; give F16, BF16, F32 or F64", name, entry.type));
  if (entry.extents != stored_extents(weight)) {
    refuse(fmt::format("holds '{}' as {}, and this --model has {}", name,
                       fmt::join(entry.extents, " x "), fmt::join(stored_extents(weight), " x ")));
  }
  if (entry.first_byte > entry.end_byte ||
      entry.end_byte - entry.first_byte != elements_in(entry.extents) * size_of(*type))
    refuse(fmt::format("has the wrong number of bytes for '{}'; fetch it again", name));
  return entry;
}

void Safetensors::require(const Weight& weight) const {
  for (const std::string& name : weight.names) static_cast<void>(entry_for(weight, name));
}

std::vector<float> Safetensors::read(const Weight& weight) const {
  std::ifstream file(path_, std::ios::binary);
  std::vector<float> values;
  values.reserve(elements_in(weight.extents));
  for (const std::string& name : weight.names) {
    const Entry& entry = entry_for(weight, name);
    const DType type = type_named(entry.type).value_or(DType::fp32);
    file.seekg(static_cast<std::streamoff>(data_start_ + entry.first_byte));
    for (std::size_t left = elements_in(entry.extents); left > 0;) {
      std::vector<double> piece(std::min<std::size_t>(left, 1U << 16U));
      std::vector<std::byte> bytes(piece.size() * size_of(type));
      if (!read_bytes(file, bytes)) refuse("is cut short; fetch it again");
      decode(type, bytes, piece);
      if (!std::ranges::all_of(piece, fits_a_float))
        refuse(fmt::format("has a value in '{}' that is not finite", name));
      for (const double value : piece) values.push_back(static_cast<float>(value));
      left -= piece.size();
    }
  }
  return weight.is_stored_transposed ? transposed(values, weight.extents.front()) : values;
}

void write_safetensors(const std::filesystem::path& path, std::span<const NamedArray> arrays) {
  nlohmann::json header;
  std::size_t offset = 0;
  for (const NamedArray& array : arrays) {
    header[array.name] = {{"dtype", "F64"},
                          {"shape", array.extents},
                          {"data_offsets", {offset, offset + array.values.size_bytes()}}};
    offset += array.values.size_bytes();
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = text.size();
  std::ofstream file(path, std::ios::binary);
  write_bytes(file, std::as_bytes(std::span(&length, 1)));
  file << text;
  for (const NamedArray& array : arrays) write_bytes(file, std::as_bytes(array.values));
  if (!file.flush()) throw InputError(path.string() + " cannot be written");
}

}  // namespace hotsoak
