#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

/// The tests of `screen`. Every SM or logical CPU computes the same recipe, and so the same bits.
namespace hotsoak::screen {

// A recipe's seed comes from these numbers. Add to the ends, so that stored replays keep their
// data.
enum class Operator : std::uint8_t {
  fma,
  matrix,
  divide,
  exp_log,
  softmax,
  norm,
  reduce,
  scatter,
  integer,
  convert,
  atomics,
  shared,
  cache
};
enum class Type : std::uint8_t { fp64, fp32, tf32, fp16, bf16, fp8, int8, int32, int64 };
/// After the subnormals, each is a fifth of a type's exponents, or of an integer's bits.
enum class Band : std::uint8_t { subnormal, tiny, small, medium, large, huge };

std::span<const std::string_view> names_of(Operator any);
std::span<const std::string_view> names_of(Type any);
std::span<const std::string_view> names_of(Band any);

struct Recipe {
  Operator operation;
  Type type;
  Band band;
  /// The threads of a block: 64, 128 or 256.
  std::uint32_t lanes;
  /// How many sets of operands a lane takes. Costly operators take a fraction of them.
  std::uint32_t steps;
  std::uint64_t seed;
};

inline constexpr std::uint32_t most_lanes = 256;

/// An operator with one of its types.
struct Pairing {
  Operator operation;
  Type type;
  /// Whether CPUs have instructions for it.
  bool is_on_cpu = true;
};

inline constexpr auto pairings = [] {
  using enum Operator;
  using enum Type;
  return std::to_array<Pairing>({{fma, fp64},           {fma, fp32},
                                 {fma, fp16, false},    {fma, bf16, false},
                                 {matrix, fp64, false}, {matrix, tf32, false},
                                 {matrix, fp16, false}, {matrix, bf16},
                                 {matrix, fp8, false},  {matrix, int8},
                                 {divide, fp64},        {divide, fp32},
                                 {exp_log, fp64},       {exp_log, fp32},
                                 {softmax, fp64},       {softmax, fp32},
                                 {norm, fp64},          {norm, fp32},
                                 {reduce, fp64},        {reduce, fp32},
                                 {scatter, int64},      {integer, int32},
                                 {integer, int64},      {convert, fp32},
                                 {convert, fp16},       {convert, bf16, false},
                                 {convert, fp8, false}, {convert, int32},
                                 {convert, int64},      {atomics, fp64},
                                 {atomics, fp32},       {atomics, int32},
                                 {atomics, int64},      {shared, int64},
                                 {cache, int64}});
}();

bool is_on_cpu(const Recipe& recipe);

/// Calls `use` with the place of the recipe among the `pairings`, as a compile-time constant.
template <class Use>
void with_pairing(const Recipe& recipe, Use use) {
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    ((recipe.operation == pairings[Index].operation && recipe.type == pairings[Index].type
          ? use(std::integral_constant<std::size_t, Index>())
          : void()),
     ...);
  }(std::make_index_sequence<pairings.size()>());
}

/// A block's record is its unit's number, that number inverted, and a checksum for each lane.
inline constexpr std::size_t header_words = 2;
constexpr std::size_t block_words(std::size_t lanes) { return header_words + lanes; }
/// The number of a block that was moved to another SM while it ran.
inline constexpr std::uint32_t no_unit = 0xfffffffe;

/// The 64-bit words for each lane in a block's table: all of it, and the part in shared memory.
inline constexpr std::uint32_t table_depth = 64;
inline constexpr std::uint32_t shared_depth = 16;
constexpr std::size_t table_words(std::size_t lanes) { return table_depth * lanes; }

}  // namespace hotsoak::screen
