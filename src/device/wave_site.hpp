#pragma once

#include <cstddef>

#include "device/portable.hpp"
#include "device/problems.hpp"

/// Computes a WaveStep one site at a time. Back ends use it at the ends of the ring, which their
/// vector loops skip. The workload's check does not use it.
namespace hotsoak {

template <class Real>
struct Site {
  Real re, im;
};

template <class Real>
struct WaveRing {
  std::size_t sites;
  Real cos, sin;
  Real half_curvature, centre, half_wall;
  std::size_t well_first, well_end;

  explicit WaveRing(const problem::WaveStep& step)
      : sites(step.in.count / 2),
        cos(static_cast<Real>(step.cos)),
        sin(static_cast<Real>(step.sin)),
        half_curvature(static_cast<Real>(step.potential.curvature / 2)),
        centre(static_cast<Real>(step.potential.centre)),
        half_wall(static_cast<Real>(step.potential.wall / 2)),
        well_first(step.potential.well_first),
        well_end(step.potential.well_end) {}

  [[nodiscard]] HOTSOAK_PORTABLE Site<Real> rotate(Site<Real> own, Site<Real> other) const {
    return {(cos * own.re) - (sin * other.im), (cos * own.im) + (sin * other.re)};
  }

  [[nodiscard]] HOTSOAK_PORTABLE Real half_wall_at(std::size_t j) const {
    return j < well_first || j >= well_end ? half_wall : Real{0};
  }

  [[nodiscard]] HOTSOAK_PORTABLE Site<Real> phase(Site<Real> site, std::size_t j) const {
    const Real offset = static_cast<Real>(j) - centre;
    const Real half = (half_curvature * offset * offset) + half_wall_at(j);
    const Real scale = 2 / (1 + (half * half));
    const Real re = scale - 1;
    const Real im = -half * scale;
    return {(site.re * re) - (site.im * im), (site.re * im) + (site.im * re)};
  }

  /// Site j after the step, given `load(j)` for the sites before it.
  template <class Load>
  [[nodiscard]] HOTSOAK_PORTABLE Site<Real> stepped(std::size_t j, const Load& load) const {
    const Site<Real> own = after_wrap(j, load);
    const std::size_t other = j ^ 1U;
    return phase(other < sites ? rotate(own, after_wrap(other, load)) : own, j);
  }

 private:
  template <class Load>
  [[nodiscard]] HOTSOAK_PORTABLE Site<Real> after_odd_pairs(std::size_t j, const Load& load) const {
    const std::size_t other = j % 2 == 1 ? j + 1 : j - 1;
    return j > 0 && other < sites ? rotate(load(j), load(other)) : load(j);
  }

  template <class Load>
  [[nodiscard]] HOTSOAK_PORTABLE Site<Real> after_wrap(std::size_t j, const Load& load) const {
    const Site<Real> own = after_odd_pairs(j, load);
    const bool at_end = sites > 1 && (j == 0 || j == sites - 1);
    return at_end ? rotate(own, after_odd_pairs(sites - 1 - j, load)) : own;
  }
};

}  // namespace hotsoak
