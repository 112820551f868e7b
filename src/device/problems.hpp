#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <variant>

#include "device/collective.hpp"
#include "device/memory_pattern.hpp"
#include "device/pattern.hpp"
#include "device/screen/recipe.hpp"
#include "device/view.hpp"

namespace hotsoak {
class Communicator;
struct Network;
struct Training;
struct Weight;

/// Gives the values of a weight, from its element `first` on. A network that is too large to hold
/// twice is read this way, a piece at a time.
using WeightReader = std::function<void(const Weight&, std::size_t first, std::span<float>)>;
}  // namespace hotsoak

/// What a back end can be asked to compute. Arrays are dense and row-major and start where a buffer
/// does. A Kernel reads its inputs afresh on every launch, writes all of its output, and gives the
/// same bits for the same inputs.
namespace hotsoak::problem {

/// out[i] = the pattern's value at i. `out` is real.
struct Fill {
  View out;
  Pattern pattern;
};

/// out[i] = Permutation(out.count, seed).forward(i), as i64.
struct FillPermutation {
  View out;
  std::uint64_t seed;
};

/// out[i] = pattern.bin(i), as i32.
struct FillBins {
  View out;
  BinPattern pattern;
};

/// One i64 in `out` for each block of `in`; see digest.hpp.
struct Digest {
  View in;
  View out;
};

/// c = a·b for `batch` matrices, m×k by k×n. With `b_transposed`, each b is stored n×k.
/// fp8 and fp4 inputs give a bf16 output, and int8 gives i32.
struct Gemm {
  View a, b, c;
  std::size_t batch, m, n, k;
  bool b_transposed;
  /// Takes the library's first choice and tunes nothing, so that like devices give the same bits.
  /// The Kernel's details then name the `algorithm`.
  bool fixes_algorithm = false;
};

/// out = softmax(q·kᵀ / √width)·v in one fused kernel, for `heads` matrices of tokens × width.
/// The Kernel's details name the `algorithm`, and say whether the `gradients_repeat` bit for bit.
struct Attention {
  View q, k, v, out;
  std::size_t heads, tokens, width;
  /// Whether a token attends only to itself and to earlier ones.
  bool is_causal = false;
  /// Whether separate products and a softmax are refused, because the rate is reported as fused.
  bool must_fuse = false;
  /// Empty, or the gradient of `out`. Then the backward pass runs too, and writes the gradients of
  /// q, k and v, one after another.
  View out_gradient{}, gradients{};
};

/// Every block computes the same recipe, and writes a screen::block_words record of i32 to `out`.
/// A GPU places the blocks as it likes. A CPU gives each thread an equal share of them, and takes
/// its vector widths in turn. `tables` has screen::table_words of i64 for each block.
struct Screen {
  View out, tables;
  screen::Recipe recipe;

  [[nodiscard]] std::size_t blocks() const { return out.count / screen::block_words(recipe.lanes); }
};

/// Real cross-correlation with bias, stride 1 and no padding. Images are NHWC and weights OHWI.
/// Transform methods (Winograd, FFT) are ruled out: they do other work than is counted, and
/// inexactly.
struct Conv {
  View in, weights, bias, out;
  std::size_t batch, height, width, in_channels, out_channels, kernel;

  [[nodiscard]] std::size_t out_height() const { return height - kernel + 1; }
  [[nodiscard]] std::size_t out_width() const { return width - kernel + 1; }
};

/// An unscaled forward transform over three axes that leaves `in` as it was. `out` holds pairs of
/// the input's real type; a real input gives only the first nz/2 + 1 along z.
struct Fft {
  View in, out;
  std::size_t batch, nx, ny, nz;

  [[nodiscard]] std::size_t out_nz() const { return is_complex(in.type) ? nz : (nz / 2) + 1; }
};

/// c = a·b, where a is m×k in CSR form with i32 indices and ascending columns.
struct Spmm {
  View row_starts, columns, values, b, c;
  std::size_t m, n, k;
};

/// out = in + rate·(four neighbours - 4·in) on `planes` real n×n grids, whose borders are copied.
struct Stencil {
  View in, out;
  std::size_t planes, n;
  double rate;
};

/// The potential's phase angle at site j of a WaveStep.
struct Potential {
  double curvature;
  double centre;
  /// Added outside [well_first, well_end).
  double wall;
  std::size_t well_first, well_end;
};

/// One unitary step on a ring of complex sites, each a pair of reals.
///  1. Rotate the pairs (1,2), (3,4)...: x' = cos·x + i·sin·y and y' = cos·y + i·sin·x.
///  2. Rotate the pair (last, 0), if there are at least two sites.
///  3. Rotate the pairs (0,1), (2,3)...
///  4. Multiply site j by (1 - iθ/2)/(1 + iθ/2), where θ = curvature·(j - centre)² + wall.
struct WaveStep {
  View in, out;
  double cos, sin;
  Potential potential;
};

/// data = factor·data + addend, in place.
struct Update {
  View data;
  double factor, addend;
};

/// data[indices[i]] += factor·source[i], where an element is `lanes` (1 or 2) reals and the i64
/// indices are a permutation.
struct Scatter {
  View data, source, indices;
  std::size_t lanes;
  double factor;
};

struct Copy {
  View in, out;
};

/// out = first + factor·second.
struct Triad {
  View first, second, out;
  double factor;
};

/// Zeroes `bins`, then adds 1 at each of the i32 `indices`: atomically on the shared bins if
/// `contended`, otherwise in private bins that are summed at the end.
struct Histogram {
  View indices, bins;
  bool contended;
};

/// Goes through an even number of i64 words in order, comparing each with `expect` and then
/// overwriting it with `write`; a pattern of none skips its part. Errors are added to `log`.
struct March {
  View data, log;
  MemoryPattern expect, write;
  bool descending;
};

/// A workload's own code, run at once on `threads` of a CPU's cores. Each is given its number and
/// an equal part of `out`.
struct HostTask {
  View out;
  std::size_t threads;
  std::function<void(std::size_t, std::span<std::byte>)> run;
  std::string implementation;
};

/// Which side of a copy, if either, is reached through NVSHMEM.
enum class Remote : std::uint8_t { neither, in, out };

/// A copy from inside a kernel. The warps take shares of `bytes_per_warp` in turn until all is
/// moved. On a CPU a thread stands for a warp, and each of `lanes` has its own part of the cores.
struct WarpCopy {
  View in, out;
  std::size_t blocks, threads, bytes_per_warp;
  Remote remote;
  std::size_t lane, lanes;
};

/// A copy by the device's copy engine, or on a CPU by one thread.
struct EngineCopy {
  View in, out;
};

/// Reads words of `far`, or writes the pattern's, one at a time to completion along a ProbeWalk
/// from `start`. `out` gets each one's ticks, then the ticks of the whole kernel, then the trail.
struct Probe {
  View far, out;
  MemoryPattern pattern;
  std::uint64_t start;
  bool writes, through_nvshmem;
};

/// Every member of the team prepares and launches it. The arrays are fp32 or bf16. The Kernel's
/// details say what carries it between hosts: `transport`, and `fell_back` if that is TCP unasked.
struct Collective {
  CollectiveKind kind;
  View in, out;
  Communicator* team;
};

/// out = the network's answer to a batch, computed in `precision`: wholly, or with `autocast` only
/// where that is safe. The fp32 `weights` are read once, in preparing. `out` has any real type.
struct Infer {
  const Network* network;
  View weights, in, out;
  DType precision;
  bool autocast;
};

/// One step of training on a batch, from the fp32 `weights` as they stood in preparing. Steps build
/// on each other, and the Kernel has `checkpointing`. `loss` is one fp32. `out` and `gradient`,
/// which is laid out as the weights are, may be empty.
struct TrainStep {
  const Network* network;
  const Training* training;
  View weights, in, targets, loss, out, gradient;
};

/// A language model's greedy answer to `batch` prompts, computed in the type of `cache`. The
/// prefill takes the prompts and gives one token, and each of `steps` steps of decoding gives one
/// more. With no steps, a launch is the prefill. Otherwise it is the steps, and preparing does the
/// prefill.
struct Generate {
  const Network* network;
  /// Only preparing calls it.
  WeightReader weights;
  /// batch × (prompt + steps + 1) of i64, which start with the prompts.
  View tokens;
  /// layers × batch × (heads of keys, then of values) × (prompt + steps) × the width of a head.
  View cache;
  /// The logits behind each new token: (1 + steps) × batch × vocabulary.
  View out;
  std::size_t batch, prompt, steps;
};

/// What a Generate should have given at some `positions` of its sequences, in fp64. The keys and
/// values of all other positions come from its `cache`. Each launch reads the weights again.
struct Rescore {
  const Network* network;
  WeightReader weights;
  /// Both are i64: the ascending positions, and each sequence's tokens there.
  View positions, tokens;
  View cache;
  /// A cache of those positions alone.
  View entries;
  /// The logits of as many of the last positions as fit: sequences × those × vocabulary.
  View out;
};

using Problem =
    std::variant<Fill, FillPermutation, FillBins, Digest, Gemm, Attention, Screen, Conv, Fft, Spmm,
                 Stencil, WaveStep, Update, Scatter, Copy, Triad, Histogram, March, HostTask,
                 WarpCopy, EngineCopy, Probe, Collective, Infer, TrainStep, Generate, Rescore>;

}  // namespace hotsoak::problem
