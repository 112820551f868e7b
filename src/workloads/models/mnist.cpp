#include "workloads/models/mnist.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>

#ifdef HOTSOAK_HAS_ZLIB
#include <zlib.h>
#endif

#include "base/errors.hpp"
#include "device/random.hpp"

namespace hotsoak::mnist {
namespace {

using Path = std::filesystem::path;

/// Twenty times the size of MNIST, which any node can still hold.
constexpr std::size_t most_items = 1'200'000;

[[noreturn]] void refuse(const Path& path, std::string_view problem) {
  throw InputError(fmt::format("{} {}", path.string(), problem));
}

/// Fills as much of its argument as the file has left, and says how much that was.
using Reader = std::function<std::size_t(std::span<std::uint8_t>)>;

#ifdef HOTSOAK_HAS_ZLIB
/// zlib passes a file that is not gzipped through as it is.
Reader open(const Path& path) {
  gzFile opened = gzopen(path.c_str(), "rb");
  if (opened == nullptr) refuse(path, "cannot be read");
  return [path, file = std::shared_ptr<gzFile_s>(opened, gzclose)](std::span<std::uint8_t> bytes) {
    const std::size_t count = gzfread(bytes.data(), 1, bytes.size(), file.get());
    int error = Z_OK;
    gzerror(file.get(), &error);
    if (error == Z_BUF_ERROR) refuse(path, "is cut short; fetch it again");
    if (error != Z_OK) refuse(path, "is damaged; fetch it again");
    return count;
  };
}
#else
Reader open(const Path& path) {
  auto file = std::make_shared<std::ifstream>(path, std::ios::binary);
  if (!*file) refuse(path, "cannot be read");
  if (file->peek() == 0x1f) refuse(path, "is gzipped, and this build has no zlib; gunzip it");
  return [file](std::span<std::uint8_t> bytes) {
    file->read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
    return static_cast<std::size_t>(file->gcount());
  };
}
#endif

/// Reads an IDX file of bytes. Its items must have the dimensions `sides`.
std::vector<std::uint8_t> read_idx(const Path& path, const std::vector<std::size_t>& sides) {
  const Reader next = open(path);
  const auto word = [&] {
    std::array<std::uint8_t, 4> bytes{};
    if (next(bytes) < bytes.size()) refuse(path, "is cut short in its header; fetch it again");
    std::size_t value = 0;
    for (const std::uint8_t byte : bytes) value = (value << 8U) | byte;
    return value;
  };
  if (word() != 0x801 + sides.size())
    refuse(path, fmt::format("is not a file of {} in MNIST's format",
                             sides.empty() ? "labels" : "images"));
  std::size_t size = word();
  if (size == 0 || size > most_items)
    refuse(path, fmt::format("holds {} items; give 1 to {}, the limit", size, most_items));
  for (const std::size_t expected : sides) {
    if (const std::size_t found = word(); found != expected)
      refuse(path, fmt::format("has images with a side of {}, not {}", found, expected));
    size *= expected;
  }
  // Memory grows as data arrives, so that a false header cannot cause a huge allocation.
  std::vector<std::uint8_t> bytes;
  while (bytes.size() < size) {
    const std::size_t had = bytes.size();
    bytes.reserve(std::min(size, (2 * had) + pixels));
    bytes.resize(std::min(size, bytes.capacity()));
    if (had + next(std::span(bytes).subspan(had)) < bytes.size())
      refuse(path, "is cut short; fetch it again");
  }
  // Reading past the end also makes zlib verify the checksum.
  if (std::array<std::uint8_t, 1> more{}; next(more) > 0)
    refuse(path, "is longer than its header says; fetch it again");
  return bytes;
}

}  // namespace

std::optional<Path> find_file(const Path& folder, const std::string& name) {
  std::string dotted = name;
  dotted.at(dotted.find("-idx")) = '.';
  for (const char* place : {"", "raw", "MNIST/raw", "FashionMNIST/raw", "KMNIST/raw"}) {
    for (const std::string& spelling : {name, name + ".gz", dotted, dotted + ".gz"}) {
      std::error_code ignored;
      if (Path path = folder / place / spelling; std::filesystem::is_regular_file(path, ignored))
        return path;
    }
  }
  return std::nullopt;
}

std::optional<Images> read(const Path& folder, const std::string& prefix) {
  const std::string images_name = prefix + "-images-idx3-ubyte";
  const std::string labels_name = prefix + "-labels-idx1-ubyte";
  const auto images = find_file(folder, images_name);
  // Beside the images, so that two sets under one folder are never mixed.
  const auto labels = find_file(images ? images->parent_path() : folder, labels_name);
  if (!images && !labels) return std::nullopt;
  if (!images || !labels) refuse(folder, "has no " + (images ? labels_name : images_name));
  Images set{.shades = read_idx(*images, {side, side}), .labels = read_idx(*labels, {})};
  if (set.shades.size() != set.labels.size() * pixels)
    refuse(*labels, fmt::format("has {} labels for {} images", set.labels.size(),
                                set.shades.size() / pixels));
  if (const std::size_t largest = std::ranges::max(set.labels); largest >= classes)
    refuse(*labels, fmt::format("has a label of {}, and the classes are 0 to 9", largest));
  return set;
}

Images generate(std::uint64_t seed, std::size_t count) {
  struct Stroke {
    unsigned left, top, right, bottom;
  };
  constexpr std::array<Stroke, 7> strokes{{{0, 0, 9, 0},
                                           {9, 0, 9, 8},
                                           {9, 8, 9, 16},
                                           {0, 16, 9, 16},
                                           {0, 8, 0, 16},
                                           {0, 0, 0, 8},
                                           {0, 8, 9, 8}}};
  // A bit for each stroke that the digit has.
  constexpr std::array<unsigned, classes> lit{0x3f, 0x06, 0x5b, 0x4f, 0x66,
                                              0x6d, 0x7d, 0x07, 0x7f, 0x6f};
  Images set{.shades = std::vector<std::uint8_t>(count * pixels), .labels = {}};
  for (std::size_t i = 0; i < set.shades.size(); ++i)
    set.shades[i] = random_bits(~seed, position_of(i)) % 32;
  for (std::size_t image = 0; image < count; ++image) {
    const std::uint32_t bits = random_bits(seed, position_of(image));
    const std::uint8_t label = set.labels.emplace_back((bits >> 8U) % classes);
    const std::size_t corner = (image * pixels) + ((2 + (bits % 4)) * side) + 5 + (bits / 4 % 8);
    const unsigned thickness = 2 + (bits / 32 % 2);
    for (std::size_t i = 0; i < strokes.size(); ++i) {
      if ((lit.at(label) >> i & 1U) == 0) continue;
      const Stroke stroke = strokes.at(i);
      for (unsigned y = stroke.top; y < stroke.bottom + thickness; ++y) {
        for (unsigned x = stroke.left; x < stroke.right + thickness; ++x)
          set.shades[corner + (y * side) + x] |= 0xe0U;
      }
    }
  }
  return set;
}

}  // namespace hotsoak::mnist
