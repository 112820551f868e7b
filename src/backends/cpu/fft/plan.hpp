#pragma once

#include <complex>
#include <vector>

/// How a Fourier transform of one length is factored. Nothing is tuned, so like nodes run like
/// code.
namespace hotsoak::cpu::fft {

/// A butterfly of a larger prime costs more than Bluestein's two transforms.
inline constexpr std::size_t largest_radix = 61;

/// One step of decimation in frequency: `radix` points, `span` apart, go into each butterfly.
template <class Real>
struct Stage {
  std::size_t radix, span;
  /// The powers of the root of unity of order `radix`.
  std::vector<std::complex<Real>> roots;
  /// For each butterfly, the factors of its outputs after the first.
  std::vector<std::complex<Real>> twiddles;
};

template <class Real>
struct Plan {
  explicit Plan(std::size_t length);

  /// The length that the stages transform. It is longer than the line if `chirp` is not empty.
  [[nodiscard]] std::size_t size() const { return places.size(); }

  std::vector<Stage<Real>> stages;
  /// The stages work in place, and leave each frequency at its place.
  std::vector<std::size_t> places;
  /// exp(-πi·k²/length), if the length has a large prime factor and so takes Bluestein's algorithm.
  std::vector<std::complex<Real>> chirp;
};

}  // namespace hotsoak::cpu::fft
