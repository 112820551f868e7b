#include <fmt/format.h>

#include <cmath>
#include <mutex>
#include <numbers>

#include "workloads/digested_job.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

/// exp(-2πi·k·n/N) over all frequencies k for one point n, as a product of a factor for each axis.
class Wave {
 public:
  Wave(const problem::Fft& fft, std::size_t point)
      : x_(axis(fft.nx, point / fft.nz / fft.ny)),
        y_(axis(fft.ny, point / fft.nz % fft.ny)),
        z_(axis(fft.nz, point % fft.nz)) {}

  /// Lines run along z, and are numbered through the whole batch.
  [[nodiscard]] Complex of_line(std::size_t line) const {
    return x_[line / y_.size() % x_.size()] * y_[line % y_.size()];
  }
  [[nodiscard]] Complex along_line(std::size_t z) const { return z_[z]; }

 private:
  static std::vector<Complex> axis(std::size_t length, std::size_t point) {
    std::vector<Complex> factors(length);
    for (std::size_t k = 0; k < length; ++k) {
      const double turns = static_cast<double>(k * point % length) / static_cast<double>(length);
      factors[k] = std::polar(1.0, -2 * std::numbers::pi * turns);
    }
    return factors;
  }

  std::vector<Complex> x_, y_, z_;
};

class FftJob : public DigestedJob {
 public:
  explicit FftJob(const JobContext& context)
      : DigestedJob(context),
        type_(params().dtype()),
        fft_(allocate_problem()),
        points_(fft_.nx * fft_.ny * fft_.nz),
        // Outputs reach a few times √points, and fp16 ends at 65504.
        scale_(type_ == DType::fp16 && points_ > (1U << 24U) ? 1.0 / 64 : 1),
        input_(Pattern::uniform(type_, seed(0), scale_)) {
    add_kernel(fft_);
    fill(fft_.in, input_);
    set_output(fft_.out);
  }

  [[nodiscard]] bool has_one_author() const override { return false; }

  /// Transforms two impulses. The answer is known at every frequency, so even one wrong output
  /// shows.
  void check_kernel() override {
    const std::array<std::size_t, 2> at{seed(1) % points_, seed(2) % points_};
    const std::array<double, 2> height{1, at[0] == at[1] ? 0 : -0.5};
    zero(fft_.in);
    for (std::size_t item = 0; item < fft_.batch; ++item) {
      for (const std::size_t which : {1U, 0U}) {
        const View impulse = fft_.in.slice((item * points_) + at.at(which), 1);
        store(impulse.parts().slice(0, 1), std::span(height).subspan(which, 1));
      }
    }
    restore();
    launch(0);
    const std::array waves{Wave(fft_, at[0]), Wave(fft_, at[1])};
    const Source expected = [&](std::size_t first, std::span<double> values) {
      std::size_t line = first / 2 / fft_.out_nz();
      std::size_t z = first / 2 % fft_.out_nz();
      for (std::size_t i = 0; i < values.size(); ++line, z = 0) {
        const Complex one = height[0] * waves[0].of_line(line);
        const Complex two = height[1] * waves[1].of_line(line);
        for (; z < fft_.out_nz() && i < values.size(); ++z, i += 2) {
          const Complex sum = (one * waves[0].along_line(z)) + (two * waves[1].along_line(z));
          values[i] = sum.real();
          values[i + 1] = sum.imag();
        }
      }
    };
    // A wider tolerance, because this check sees the worst of up to 10^9 errors. The other check
    // sees only their mean.
    constexpr double impulse_margin = 8;
    checker().compare("for two impulses, output value", fft_.out.count, stored(fft_.out), expected,
                      {.absolute = impulse_margin * relative_error()});
    fill(fft_.in, input_);
  }

  /// Computes the inverse transform at a few points. Each depends equally on every output.
  void check_result() override {
    const auto points = static_cast<double>(points_);
    const Tolerance tolerance{
        .absolute =
            scale_ * (4 * relative_error() + std::sqrt(points) * unit_roundoff(DType::fp64))};
    for (std::uint64_t probe = 0; probe < 3; ++probe) {
      const std::size_t point = seed(3 + probe) % points_;
      const std::vector<Complex> sums = inverse_sums(Wave(fft_, point));
      for (std::size_t item = 0; item < fft_.batch; ++item) {
        std::vector<double> input =
            read(seeded(input_), ((item * points_) + point) * parts_in(type_), parts_in(type_));
        input.resize(2);
        require_close(
            fmt::format("input {} of transform {}, recovered from the output,", point, item),
            sums[item] / points, Complex(input[0], input[1]), tolerance);
      }
    }
  }

 private:
  problem::Fft allocate_problem() {
    problem::Fft fft{};
    fft.batch = params().count("batch");
    fft.nx = params().count("nx");
    fft.ny = params().count("ny");
    fft.nz = params().count("nz");
    fft.in = allocate(fft.batch * fft.nx * fft.ny * fft.nz, type_);
    fft.out = allocate(fft.batch * fft.nx * fft.ny * fft.out_nz() * 2, part_of(type_));
    return fft;
  }

  /// A stable transform's errors add up like a random walk over its log2(points) passes. The second
  /// term allows for the three transforms that a length with a large prime factor takes.
  [[nodiscard]] double relative_error() const {
    const double passes = std::log2(static_cast<double>(points_)) + 1;
    return std::sqrt(passes) * (unit_roundoff(type_) + 3 * unit_roundoff(accumulator_of(type_)));
  }

  /// Σ out[k]·conj(wave[k]) for each transform, over the whole spectrum: the half that a real
  /// transform leaves out mirrors the half that it keeps.
  [[nodiscard]] std::vector<Complex> inverse_sums(const Wave& wave) const {
    const bool real = !is_complex(type_);
    const std::size_t length = fft_.out_nz();
    const std::size_t lines_each = fft_.nx * fft_.ny;
    const Source output = stored(fft_.out);
    std::vector<Complex> sums(fft_.batch);
    std::mutex guard;
    checker().in_pieces(
        fft_.batch * lines_each, 2 * length, [&](std::size_t first, std::size_t last) {
          const std::vector<double> values =
              read(output, first * 2 * length, (last - first) * 2 * length);
          for (std::size_t line = first; line < last; ++line) {
            Complex sum;
            for (std::size_t z = 0; z < length; ++z) {
              const std::size_t at = 2 * (((line - first) * length) + z);
              const double copies = real && z != 0 && 2 * z != fft_.nz ? 2 : 1;
              sum += copies * Complex(values[at], values[at + 1]) * std::conj(wave.along_line(z));
            }
            sum *= std::conj(wave.of_line(line));
            const std::scoped_lock lock(guard);
            sums[line / lines_each] += real ? Complex(sum.real()) : sum;
          }
        });
    return sums;
  }

  DType type_;
  problem::Fft fft_;
  std::size_t points_;
  double scale_;
  Pattern input_;
};

double points_of(const Fields& params) {
  return params.real("nx") * params.real("ny") * params.real("nz");
}

void validate_fft(const Fields& params) {
  if (points_of(params) < 2)
    throw InputError("a transform needs more than one point; make an axis longer");
}

std::string fft_label(const Fields& params) {
  return shape_label(params, {"batch", "nx", "ny", "nz"});
}

Bytes fft_footprint(const Fields& params) {
  const double nz = params.real("nz");
  const double out_nz = is_complex(params.dtype()) ? nz : 2 * (std::floor(nz / 2) + 1);
  return bytes_of(params,
                  params.real("batch") * params.real("nx") * params.real("ny") * (nz + out_nz));
}

std::vector<Work> fft_work(const Fields& params) {
  const double per_point = (is_complex(params.dtype()) ? 5 : 2.5) * std::log2(points_of(params));
  return {{.metric = "rate",
           .unit = gigaflops,
           .count = params.real("batch") * points_of(params) * per_point}};
}

}  // namespace

Workload fft_workload() {
  const std::vector<std::string_view> side{"16", "128", "128", "128", "256"};
  return {.name = "fft",
          .group = "compute",
          .summary = "Batched forward 3-D Fourier transforms; a real input gives half the spectrum",
          .counts =
              "5 * N * log2(N) operations for each transform of N = nx * ny * nz complex "
              "points, and half that for real ones",
          .check =
              "the inverse transform of the whole output at three points, and every output "
              "element for an input of two impulses",
          .options = {dtype_option(complex_types),
                      {.name = "batch",
                       .help = "Transforms in a launch",
                       .defaults = {"2", "2", "8", "32", "16"}},
                      {.name = "nx", .help = "Points along the slowest axis", .defaults = side},
                      {.name = "ny", .help = "Points along the middle axis", .defaults = side},
                      {.name = "nz", .help = "Points along the fastest axis", .defaults = side}},
          .fills_memory_by = "batch",
          .workspace = 1,
          .limit = vector_limit,
          .validate = validate_fft,
          .label = fft_label,
          .footprint = fft_footprint,
          .work = fft_work,
          .make_job = make_job<FftJob>};
}

}  // namespace hotsoak
