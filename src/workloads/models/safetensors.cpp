#include "workloads/models/safetensors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "workloads/models/model_files.hpp"

namespace hotsoak {
namespace {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

/// Real headers take tens of kilobytes.
constexpr std::uint64_t largest_header = mebibytes(16).count;
/// The most commas and opening brackets that a header may have. A tensor takes about ten.
constexpr std::ptrdiff_t most_marks = 1'000'000;

std::string plain_name(std::string name) {
  for (const std::string_view prefix : {"bert.", "model.", "transformer.", "resnet."}) {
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

/// The shape that the file stores under one of the weight's names.
Extents stored_extents(const Weight& weight, std::size_t part) {
  Extents extents = weight.extents;
  extents.front() = weight.rows.empty() ? extents.front() / weight.names.size() : weight.rows[part];
  if (weight.is_stored_transposed) std::ranges::reverse(extents);
  return extents;
}

void transpose(std::span<float> matrix, std::size_t columns) {
  const std::vector<float> stored(matrix.begin(), matrix.end());
  const std::size_t rows = matrix.size() / columns;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column)
      matrix[(column * rows) + row] = stored[(row * columns) + column];
  }
}

/// The file that says what the model at `path` consists of: its index, or its only file.
std::filesystem::path main_file_of(std::filesystem::path path) {
  constexpr std::string_view index = "model.safetensors.index.json";
  std::error_code error;
  if (path.filename() == "config.json") path.replace_filename(".");
  if (std::filesystem::is_directory(path, error)) {
    const bool is_split = !std::filesystem::exists(path / "model.safetensors", error) &&
                          std::filesystem::exists(path / index, error);
    return path / (is_split ? index : "model.safetensors");
  }
  const bool is_shard = path.filename().string().find("-of-") != std::string::npos &&
                        std::filesystem::exists(path, error) &&
                        std::filesystem::exists(path.parent_path() / index, error);
  return is_shard ? path.parent_path() / index : path;
}

std::set<std::string> shards_in(const std::filesystem::path& index) {
  const nlohmann::json json = read_model_json(index);
  std::set<std::string> names;
  const auto map = json.find("weight_map");
  if (map == json.end() || !map->is_object())
    refuse_file(index, "has no weight_map, so it is not the index of safetensors files");
  for (const nlohmann::json& name : *map) {
    if (!name.is_string() || std::filesystem::path(name.get<std::string>()).has_parent_path())
      refuse_file(index, "has an entry in its weight_map that is not a file of its own folder");
    names.insert(name.get<std::string>());
  }
  return names;
}

bool read_bytes(std::istream& file, std::span<std::byte> bytes) {
  return file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)).good();
}

void write_bytes(std::ostream& file, std::span<const std::byte> bytes) {
  file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

}  // namespace

Safetensors::Safetensors(const std::filesystem::path& path) : path_(main_file_of(path)) {
  if (!path_.string().ends_with(".index.json")) {
    add_file(path_);
    return;
  }
  for (const std::string& name : shards_in(path_)) add_file(path_.parent_path() / name);
}

void Safetensors::add_file(const std::filesystem::path& path) {
  const auto refuse = [&](const std::string& problem) { refuse_file(path, problem); };
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  std::ifstream file(path, std::ios::binary);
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
  const std::size_t data_start = sizeof length + length;
  try {
    const auto json = nlohmann::json::parse(header);
    for (const auto& [name, item] : json.items()) {
      if (name == "__metadata__") continue;
      if (!are_counts(item.at("shape")) || !are_counts(item.at("data_offsets")))
        refuse(fmt::format("has a damaged header at '{}'; fetch it again", name));
      const std::size_t first = item.at("data_offsets").at(0);
      const std::size_t end = item.at("data_offsets").at(1);
      if (end > size - data_start) refuse("is cut short; fetch it again");
      // A start beyond the end stays beyond it, and does not wrap.
      entries_[plain_name(name)] = {path, item.at("dtype"), item.at("shape"),
                                    data_start + std::min(first, end + 1), data_start + end};
    }
  } catch (const nlohmann::json::exception&) {
    refuse("has a damaged header; fetch it again");
  }
}

const Safetensors::Entry& Safetensors::entry_for(const Weight& weight, std::size_t part) const {
  const std::string& name = weight.names[part];
  const auto found = entries_.find(name);
  if (found == entries_.end())
    refuse_file(path_,
                fmt::format("has no '{}', so it does not match the --model or config.json", name));
  const Entry& entry = found->second;
  const auto refuse = [&](const std::string& problem) { refuse_file(entry.file, problem); };
  const std::optional<DType> type = type_named(entry.type);
  if (!type)
    refuse_file(entry.file,
                fmt::format("holds '{}' as {}; give F16, BF16, F32 or F64", name, entry.type));
  if (entry.extents != stored_extents(weight, part)) {
    refuse(fmt::format("holds '{}' as {}, and the --model or config.json has {}", name,
                       fmt::join(entry.extents, " x "),
                       fmt::join(stored_extents(weight, part), " x ")));
  }
  if (entry.first_byte > entry.end_byte ||
      entry.end_byte - entry.first_byte != elements_in(entry.extents) * size_of(*type))
    refuse(fmt::format("has the wrong number of bytes for '{}'; fetch it again", name));
  return entry;
}

void Safetensors::require(const Weight& weight) const {
  for (std::size_t part = 0; part < weight.names.size(); ++part)
    static_cast<void>(entry_for(weight, part));
}

void Safetensors::read(const Weight& weight, std::size_t first, std::span<float> values) const {
  std::span<float> left = values;
  for (std::size_t part = 0; !left.empty(); ++part) {
    const Entry& entry = entry_for(weight, part);
    const std::size_t size = elements_in(entry.extents);
    const std::size_t skipped = std::min(first, size);
    first -= skipped;
    const DType type = type_named(entry.type).value_or(DType::fp32);
    std::ifstream file(entry.file, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(entry.first_byte + (skipped * size_of(type))));
    for (std::size_t wanted = std::min(size - skipped, left.size()); wanted > 0;) {
      std::vector<double> piece(std::min<std::size_t>(wanted, 1U << 16U));
      std::vector<std::byte> bytes(piece.size() * size_of(type));
      if (!read_bytes(file, bytes)) refuse_file(entry.file, "is cut short; fetch it again");
      decode(type, bytes, piece);
      if (!std::ranges::all_of(piece, fits_a_float))
        refuse_file(entry.file,
                    fmt::format("has a value in '{}' that is not finite", weight.names[part]));
      std::ranges::transform(piece, left.begin(),
                             [](double value) { return static_cast<float>(value); });
      left = left.subspan(piece.size());
      wanted -= piece.size();
    }
  }
  if (weight.is_stored_transposed) transpose(values, weight.extents.front());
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
