#include "backends/cpu/fft/plan.hpp"

#include <bit>
#include <numbers>
#include <numeric>
#include <ranges>

namespace hotsoak::cpu::fft {
namespace {

/// exp(-2πi·turn/order).
template <class Real>
std::complex<Real> root_of_unity(std::size_t turn, std::size_t order) {
  const double share = static_cast<double>(turn) / static_cast<double>(order);
  // A small angle has a small rounding error.
  return std::complex<Real>(std::polar(1.0, -2 * std::numbers::pi * (share - std::round(share))));
}

/// Its factors of up to `largest`, in the order of the stages. The last stage needs no twiddles,
/// which saves most for a radix of 8.
std::vector<std::size_t> radices_of(std::size_t length, std::size_t largest) {
  std::vector<std::size_t> radices;
  for (std::size_t odd = 3, left = length; odd <= largest; odd += 2) {
    for (; left % odd == 0; left /= odd) radices.push_back(odd);
  }
  for (int twos = std::countr_zero(length); twos > 0;) {
    const int taken = twos % 3 == 0 ? 3 : std::min(twos, 2);
    radices.push_back(std::size_t{1} << static_cast<unsigned>(taken));
    twos -= taken;
  }
  return radices;
}

bool is_smooth(std::size_t length, std::size_t largest) {
  const std::vector<std::size_t> radices = radices_of(length, largest);
  return std::reduce(radices.begin(), radices.end(), std::size_t{1}, std::multiplies()) == length;
}

template <class Real>
Stage<Real> stage_of(std::size_t radix, std::size_t span) {
  Stage<Real> stage{.radix = radix, .span = span, .roots = {}, .twiddles = {}};
  for (std::size_t turn = 0; turn < radix; ++turn)
    stage.roots.push_back(root_of_unity<Real>(turn, radix));
  stage.twiddles.reserve(span * (radix - 1));
  for (std::size_t butterfly = 0; butterfly < span; ++butterfly) {
    for (std::size_t output = 1; output < radix; ++output)
      stage.twiddles.push_back(root_of_unity<Real>(butterfly * output, radix * span));
  }
  return stage;
}

}  // namespace

template <class Real>
Plan<Real>::Plan(std::size_t length) : places{0} {
  std::size_t span = length;
  if (!is_smooth(length, largest_radix)) {
    for (std::size_t k = 0, square = 0; k < length; square += (2 * k++) + 1)
      chirp.push_back(root_of_unity<Real>(square %= 2 * length, 2 * length));
    for (span = (2 * length) - 1; !is_smooth(span, 5);) ++span;
  }
  places.reserve(span);
  for (const std::size_t radix : radices_of(span, largest_radix)) {
    span /= radix;
    stages.push_back(stage_of<Real>(radix, span));
    const std::size_t known = places.size();
    for (std::size_t k = known; k < radix * known; ++k) places.push_back(places[k - known] + span);
  }
}

template struct Plan<float>;
template struct Plan<double>;

}  // namespace hotsoak::cpu::fft
