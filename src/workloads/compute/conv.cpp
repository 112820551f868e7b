#include <fmt/format.h>

#include "workloads/compute/product_job.hpp"
#include "workloads/projection.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

/// A complex convolution is a real one on twice the channels, real and imaginary parts alternating.
class ConvJob : public DigestedJob {
 public:
  explicit ConvJob(const JobContext& context)
      : DigestedJob(context),
        parts_(parts_in(params().dtype())),
        type_(part_of(params().dtype())),
        conv_(allocate_problem()),
        depth_(conv_.kernel * conv_.kernel * conv_.in_channels),
        projection_(checker(), type_, conv_.out_channels, seed(0)),
        inputs_{.image = Pattern::uniform(type_, seed(1)),
                .weights = Pattern::uniform(type_, seed(2)),
                .bias = Pattern::uniform(type_, seed(3))} {
    load(inputs_);
    add_kernel(conv_);
    set_output(conv_.out);
  }

  void check_kernel() override {
    const Inputs exact{.image = exact_pattern(seed(4), depth_),
                       .weights = exact_pattern(seed(5), depth_),
                       .bias = exact_pattern(seed(6), 1)};
    load(exact);
    restore();
    launch(0);
    check(exact, {});
    load(inputs_);
  }

  void check_result() override {
    Tolerance tolerance = projection_.rounding_tolerance(type_, depth_ + 1);
    // A library may round the sum to a half type before it adds the bias.
    if (is_half(type_)) tolerance.absolute *= 2;
    check(inputs_, tolerance);
  }

 private:
  struct Inputs {
    Pattern image, weights, bias;
  };

  problem::Conv allocate_problem() {
    problem::Conv conv{};
    conv.batch = params().count("batch");
    conv.height = params().count("height");
    conv.width = params().count("width");
    conv.in_channels = params().count("in_channels") * parts_;
    conv.out_channels = params().count("out_channels") * parts_;
    conv.kernel = params().count("kernel_size");
    conv.in = allocate(conv.batch * conv.height * conv.width * conv.in_channels, type_);
    conv.weights =
        allocate(conv.out_channels * conv.kernel * conv.kernel * conv.in_channels, type_);
    conv.bias = allocate(conv.out_channels, type_);
    conv.out =
        allocate(conv.batch * conv.out_height() * conv.out_width() * conv.out_channels, type_);
    return conv;
  }

  /// A complex weight a + ib acts on (re, im) as the rows (a, -b) and (b, a).
  [[nodiscard]] Source real_weights(const Pattern& pattern) const {
    if (parts_ == 1) return seeded(pattern);
    return
        [complex = seeded(pattern), depth = depth_](std::size_t first, std::span<double> values) {
          for (std::size_t i = 0; i < values.size(); ++i) {
            const std::size_t row = (first + i) / depth;
            const std::size_t column = (first + i) % depth;
            complex((row / 2 * depth) + (column ^ (row % 2)), values.subspan(i, 1));
            if (row % 2 == 0 && column % 2 == 1) values[i] = -values[i];
          }
        };
  }

  void load(const Inputs& inputs) const {
    fill(conv_.in, inputs.image);
    fill(conv_.bias, inputs.bias);
    const Source weights = real_weights(inputs.weights);
    for (std::size_t first = 0; first < conv_.weights.count; first += Checker::piece) {
      const std::size_t count = std::min(Checker::piece, conv_.weights.count - first);
      store(conv_.weights.slice(first, count), read(weights, first, count));
    }
  }

  /// Projecting the output channels leaves a convolution with a single filter.
  void check(const Inputs& inputs, Tolerance tolerance) const {
    const std::vector<double> filter =
        projection_.of_matrices(real_weights(inputs.weights), 1, depth_, true);
    const double bias = projection_.of_matrices(seeded(inputs.bias), 1, 1, false).front();
    const Source image = seeded(inputs.image);
    const std::size_t run = conv_.kernel * conv_.in_channels;
    const auto expected = [&](std::size_t pixel, std::vector<double>& patch) {
      const std::size_t x = pixel % conv_.out_width();
      const std::size_t y = pixel / conv_.out_width() % conv_.out_height();
      const std::size_t top = (pixel / conv_.out_width() / conv_.out_height() * conv_.height) + y;
      patch.resize(depth_);
      for (std::size_t row = 0; row < conv_.kernel; ++row) {
        image((((top + row) * conv_.width) + x) * conv_.in_channels,
              std::span(patch).subspan(row * run, run));
      }
      return projection_.dot(patch, filter) + bias;
    };
    projection_.check_rows(stored(conv_.out), conv_.out.count / conv_.out_channels, expected,
                           tolerance);
  }

  std::size_t parts_;
  DType type_;
  problem::Conv conv_;
  std::size_t depth_;
  Projection projection_;
  Inputs inputs_;
};

void validate_conv(const Fields& params) {
  const std::size_t side = std::min(params.count("height"), params.count("width"));
  if (params.count("kernel_size") > side) {
    throw InputError(fmt::format("a kernel of {} does not fit the image; make it at most {}",
                                 params.count("kernel_size"), side));
  }
}

double output_pixels(const Fields& params) {
  const double margin = params.real("kernel_size") - 1;
  return params.real("batch") * (params.real("height") - margin) * (params.real("width") - margin);
}

double weight_count(const Fields& params) {
  return params.real("out_channels") * params.real("in_channels") * params.real("kernel_size") *
         params.real("kernel_size");
}

std::string conv_label(const Fields& params) {
  return fmt::format("{} {}>{} k{}", shape_label(params, {"batch", "height", "width"}),
                     params.count("in_channels"), params.count("out_channels"),
                     params.count("kernel_size"));
}

Bytes conv_footprint(const Fields& params) {
  const double pixels = params.real("batch") * params.real("height") * params.real("width");
  const auto parts = static_cast<double>(parts_in(params.dtype()));
  return bytes_of(params, (pixels * params.real("in_channels")) + (weight_count(params) * parts) +
                              ((output_pixels(params) + 1) * params.real("out_channels")));
}

std::vector<Work> conv_work(const Fields& params) {
  constexpr RateUnit images{.name = "images/s", .scale = 1, .slowest_rate = 0};
  return {{.metric = "rate",
           .unit = gigaflops,
           .count = output_pixels(params) * weight_count(params) * flops_per_multiply_add(params)},
          {.metric = "images", .unit = images, .count = params.real("batch")}};
}

}  // namespace

Workload conv_workload() {
  constexpr std::array<std::string_view, 3> types{"tf32", "c64", "c128"};
  const std::vector<std::string_view> side{"12", "64"};
  return {
      .name = "conv",
      .group = "compute",
      .summary = "2-D convolution with bias, stride 1 and no padding, channels last",
      .counts =
          "2 * in_channels * kernel_size^2 operations for each output element, four times "
          "that if complex, and none for the bias; also images/s",
      .check = product_check,
      .options = {dtype_option(types),
                  {.name = "batch",
                   .help = "Images in a launch",
                   .defaults = {"2", "8", "32", "64", "128"}},
                  {.name = "in_channels",
                   .help = "Channels of the input",
                   .defaults = {"8", "64", "64", "128", "256"}},
                  {.name = "out_channels",
                   .help = "Channels of the output",
                   .defaults = {"16", "128", "128", "256", "256"}},
                  {.name = "height", .help = "Rows of an input image", .defaults = side},
                  {.name = "width", .help = "Columns of an input image", .defaults = side},
                  {.name = "kernel_size", .help = "Side of the square kernel", .defaults = {"3"}}},
      .fills_memory_by = "batch",
      .limit = matrix_limit,
      .validate = validate_conv,
      .label = conv_label,
      .footprint = conv_footprint,
      .work = conv_work,
      .make_job = make_job<ConvJob>};
}

}  // namespace hotsoak
