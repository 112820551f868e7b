#include <fmt/format.h>

#include <cmath>

#include "workloads/stepping_job.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

/// The potential is laid out on x in [-10, 10]: x²/2, or a wall of 10 outside |x| < 1.
constexpr double half_width = 10;
constexpr double wall_height = 10;
constexpr double highest_potential = half_width * half_width / 2;

/// The kinetic term couples neighbours by ħ/(2mΔx²). Its diagonal only turns the whole wave's
/// phase.
double hopping_angle(const Fields& params) {
  const double delta_x = params.real("delta_x");
  return params.real("hbar") * params.real("delta_t") /
         (2 * params.real("mass") * delta_x * delta_x);
}

double phase_per_potential(const Fields& params) {
  return params.real("delta_t") / params.real("hbar");
}

problem::WaveStep step_of(const Fields& params, View in, View out) {
  const double centre = (params.real("grid_size") - 1) / 2;
  const double spacing = half_width / centre;
  problem::Potential potential{};
  potential.centre = centre;
  if (params.text("potential") == "harmonic") {
    potential.curvature = phase_per_potential(params) * spacing * spacing / 2;
  } else {
    potential.wall = phase_per_potential(params) * wall_height;
    // |x| < 1 is 9(N - 1) < 20j < 11(N - 1), in whole numbers so that no site is in doubt.
    potential.well_first = (9 * (params.count("grid_size") - 1) / 20) + 1;
    potential.well_end = params.count("grid_size") - potential.well_first;
  }
  return {.in = in,
          .out = out,
          .cos = std::cos(hopping_angle(params)),
          .sin = std::sin(hopping_angle(params)),
          .potential = potential};
}

/// A stretch of the ring on the host, in which pairs are rotated one after another.
class Stretch {
 public:
  /// Three layers of rotations reach this far.
  static constexpr std::size_t margin = 3;

  /// Holds the sites [first - margin, last + margin), wrapping round.
  Stretch(const Source& state, std::size_t ring, std::size_t first, std::size_t last)
      : ring_(ring),
        start_((first + (margin * ring) - margin) % ring),
        parts_(2 * (last - first + 2 * margin)) {
    for (std::size_t done = 0; done < size();) {
      const std::size_t site = (start_ + done) % ring;
      const std::size_t count = std::min(size() - done, ring - site);
      state(2 * site, std::span(parts_).subspan(2 * done, 2 * count));
      done += count;
    }
  }

  /// Rotates each site that `leads` with the one after it.
  void rotate(double angle, const auto& leads) {
    const double cos = std::cos(angle);
    const Complex sin(0, std::sin(angle));
    for (std::size_t i = 0, site = start_; i + 1 < size();
         ++i, site = site + 1 == ring_ ? 0 : site + 1) {
      if (!leads(site)) continue;
      const Complex left = at(i);
      const Complex right = at(i + 1);
      set(i, cos * left + sin * right);
      set(i + 1, cos * right + sin * left);
    }
  }

  [[nodiscard]] Complex at(std::size_t i) const { return {parts_[2 * i], parts_[(2 * i) + 1]}; }

 private:
  [[nodiscard]] std::size_t size() const { return parts_.size() / 2; }
  void set(std::size_t i, Complex value) {
    parts_[2 * i] = value.real();
    parts_[(2 * i) + 1] = value.imag();
  }

  std::size_t ring_;
  std::size_t start_;
  std::vector<double> parts_;
};

class SchrodingerJob : public SteppingJob {
 public:
  explicit SchrodingerJob(const JobContext& context)
      : SteppingJob(context, 2 * context.params.count("grid_size"), part_of(context.params.dtype()),
                    [&](View in, View out) { return step_of(context.params, in, out); }) {}

  void check_result() override {
    SteppingJob::check_result();
    const DType type = output().type;
    const double per_step = (2 * unit_roundoff(type)) + (24 * unit_roundoff(accumulator_of(type)));
    const double summing =
        std::sqrt(static_cast<double>(output().count)) * unit_roundoff(DType::fp64);
    require_close("the wave's norm", checker().sum_of_squares(stored(output()), output().count),
                  checker().sum_of_squares(initial_state(), output().count),
                  {.relative = (params().real("time_steps") * per_step) + (4 * summing)});
  }

 protected:
  [[nodiscard]] Source stepped(Source before) const override {
    return [before = std::move(before), ring = params().count("grid_size"),
            angle = hopping_angle(params()), phase = phase_per_potential(params()),
            harmonic = params().text("potential") == "harmonic"](std::size_t first,
                                                                 std::span<double> values) {
      Stretch stretch(before, ring, first / 2, (first + values.size()) / 2);
      stretch.rotate(angle, [&](std::size_t site) { return site % 2 == 1 && site + 1 < ring; });
      stretch.rotate(angle, [&](std::size_t site) { return site + 1 == ring; });
      stretch.rotate(angle, [&](std::size_t site) { return site % 2 == 0 && site + 1 < ring; });
      const auto span = static_cast<double>(ring - 1);
      for (std::size_t i = 0; i < values.size() / 2; ++i) {
        const std::size_t site = (first / 2) + i;
        const double x = half_width * (2 * static_cast<double>(site) - span) / span;
        const double wall = std::abs(x) < 1 ? 0 : wall_height;
        const Complex turn(1, -phase * (harmonic ? x * x / 2 : wall) / 2);
        const Complex value = stretch.at(i + Stretch::margin) * turn * turn / std::norm(turn);
        values[2 * i] = value.real();
        values[(2 * i) + 1] = value.imag();
      }
    };
  }

  /// Amplitudes stay below 4. A site's distance from the centre is itself rounded, which turns its
  /// phase by up to a rounding of the largest angle, or of its root where the angle saturates.
  [[nodiscard]] Tolerance tolerance() const override {
    const DType type = output().type;
    const double steepness = std::sqrt(phase_per_potential(params()) * highest_potential);
    const double fp16_underflow = type == DType::fp16 ? 0x1p-25 : 0;
    return {.absolute =
                (4 * (16 + 4 * steepness) * unit_roundoff(accumulator_of(type))) + fp16_underflow,
            .relative = unit_roundoff(type)};
  }
};

std::string schrodinger_label(const Fields& params) {
  return fmt::format("{} {}", params.count("grid_size"), params.text("potential"));
}

Bytes schrodinger_footprint(const Fields& params) {
  return bytes_of(params, (is_complex(params.dtype()) ? 2 : 4) * params.real("grid_size"));
}

/// A step reads one of the two arrays and writes the other.
Limit schrodinger_limit(const Fields& params) {
  return {"memory", schrodinger_footprint(params).real() / 1e9};
}

std::vector<Work> schrodinger_work(const Fields& params) {
  constexpr RateUnit steps{.name = "steps/s", .scale = 1, .slowest_rate = 0};
  return {{.metric = "rate", .unit = steps, .count = 1},
          {.metric = "updates", .unit = megaupdates, .count = params.real("grid_size")}};
}

Option constant(std::string_view name, std::string_view help, std::string_view value) {
  return {.name = name,
          .kind = OptionKind::real,
          .help = help,
          .defaults = {value},
          .least = 1e-6,
          .most = 1e6};
}

}  // namespace

Workload schrodinger_workload() {
  return {.name = "schrodinger",
          .group = "compute",
          .summary =
              "The Schrodinger equation on a ring, by pair rotations that conserve the norm; a "
              "real --dtype is the type of the wave's real and imaginary parts",
          .counts = "time steps; also grid_size lattice updates in a step",
          .check = "the first and the last step of a sample at every point, and the norm",
          .sized_by = SizedBy::cache,
          .options = {dtype_option(complex_types),
                      {.name = "grid_size",
                       .help = "Points on the ring",
                       .defaults = {"4Ki", "2Mi", "16Mi", "64Mi", "128Mi"},
                       .least = 2,
                       .most = unbounded},
                      time_steps_option(),
                      constant("delta_x", "Spacing of the points in the kinetic term", "0.1"),
                      constant("delta_t", "Time step", "0.01"),
                      constant("hbar", "Reduced Planck constant", "1"),
                      constant("mass", "Mass of the particle", "1"),
                      {.name = "potential",
                       .kind = OptionKind::choice,
                       .help = "On x from -10 to 10: x^2/2, or 10 outside |x| < 1",
                       .defaults = {"harmonic"},
                       .choices = {"harmonic", "barrier"}}},
          .launches_option = "time_steps",
          .fills_memory_by = "grid_size",
          .limit = schrodinger_limit,
          .label = schrodinger_label,
          .footprint = schrodinger_footprint,
          .work = schrodinger_work,
          .make_job = make_job<SchrodingerJob>};
}

}  // namespace hotsoak
