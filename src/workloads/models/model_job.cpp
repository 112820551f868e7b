#include "workloads/models/model_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "device/backend.hpp"
#include "device/plugin_trial.hpp"
#include "model/case_error.hpp"
#include "workloads/models/counting.hpp"
#include "workloads/models/precision.hpp"

namespace hotsoak {

Workload as_model(Workload workload) {
  workload.group = "models";
  workload.backend = "torch";
  workload.has_one_launch = true;
  if (find_option(workload.options, "dtype") == nullptr) return workload;
  workload.options.push_back(fallback_option());
  workload.retry = retry_in_fp32;
  if (workload.obstacle == nullptr) workload.obstacle = precision_obstacle;
  return workload;
}

std::string torch_obstacle(const DeviceInfo& device) {
  const auto try_torch = [](bool for_gpu) {
    AwakeClock clock;
    // LibTorch is gigabytes of libraries, perhaps on a slow shared file system.
    return PluginTrial({.name = "torch", .as_backend = true, .for_gpu = for_gpu})
        .problem(clock, Seconds(300));
  };
  if (device.is_gpu()) {
    static const std::string on_gpu = try_torch(true);
    return on_gpu;
  }
  static const std::string on_cpu = try_torch(false);
  return on_cpu;
}

// For the logits of `serve`, the worst errors on a Zen 5 CPU were 2.4e-6 in fp32, 0.0036 in fp16
// and 0.037 in bf16. For the gradient of `train-llm`, they were 1e-5, 0.0021 and 0.061.
double output_limit(DType precision) {
  if (precision == DType::fp64) return 1e-10;
  if (precision == DType::fp32) return 1e-4;
  return precision == DType::bf16 ? 0.15 : 0.03;
}

ModelJob::ModelJob(const JobContext& context, Network network, std::size_t batch, DType precision)
    : Job(context), network_(std::move(network)), batch_(batch), precision_(precision) {
  static_cast<void>(device().take_peak_memory());
  note("parameters", static_cast<std::int64_t>(parameters_of(network_)));
  note("computed_in", std::string(name_of(precision_)));
}

ModelJob::ModelJob(const JobContext& context, Network network)
    : ModelJob(context, std::move(network), context.params.count("batch"),
               precision_on(context.params, *context.info).type) {
  const std::string reason = precision_on(params(), device_info()).reason;
  if (reason.empty()) return;
  note("fallback_reason", reason);
  warn(
      fmt::format("it ran in {}, not {}: {}", name_of(precision_), params().text("dtype"), reason));
}

void ModelJob::load_weights() {
  weights_ = allocate(network_.weight_elements(), DType::fp32);
  put_weights(device(), weights_);
}

WeightReader ModelJob::weight_reader() const {
  WeightReader read_piece = [unit = seeded(Pattern::uniform(DType::fp32, seed(0)))](
                                const Weight& weight, std::size_t first, std::span<float> values) {
    // In parts that stay in the first-level cache.
    std::array<double, 1024> drawn{};
    for (std::size_t at = 0; at < values.size(); at += drawn.size()) {
      const auto part = std::span(drawn).first(std::min(drawn.size(), values.size() - at));
      unit(weight.offset + first + at, part);
      std::ranges::transform(part, &values[at], [&](double value) {
        return static_cast<float>(weight.centre + (weight.spread * value));
      });
    }
  };
  if (params().has("weights"))
    read_piece = std::bind_front(&Safetensors::read, Safetensors(params().text("weights")));
  return [this, read_piece](const Weight& weight, std::size_t first, std::span<float> values) {
    if (weight.is_stored_transposed) {
      read_piece(weight, first, values);
      return;
    }
    checker().in_pieces(values.size(), 1, [&](std::size_t start, std::size_t end) {
      read_piece(weight, first + start, values.subspan(start, end - start));
    });
  };
}

void ModelJob::put_weights(Device& target, View weights) const {
  const WeightReader read_weight = weight_reader();
  for (const Weight& weight : network_.weights) {
    std::vector<float> values(elements_in(weight.extents));
    read_weight(weight, 0, values);
    target.upload(std::as_bytes(std::span(values)), weights.slice(weight.offset, values.size()));
    report_progress();
  }
}

void ModelJob::save_arrays(const std::string& model, std::span<const NamedArray> arrays) const {
  std::string name =
      fmt::format("{}-{}-{}.safetensors", model, name_of(precision_), device_info().name);
  std::erase(name, ':');
  const std::filesystem::path folder = params().text("save_outputs");
  std::filesystem::create_directories(folder);
  write_safetensors(folder / name, arrays);
}

std::unique_ptr<Device> ModelJob::open_reference() const {
  return load_backend(device_info().backend).open({.name = "cpu", .cpus = device_info().cpus});
}

CaseError ModelJob::inaccuracy(const std::string& what) const {
  if (!params().has("weights") || !is_half(precision_)) return {Outcome::wrong, what};
  return {Outcome::not_run,
          fmt::format("{}; this checkpoint may not suit {}, so run it in fp32 or without --weights",
                      what, name_of(precision_))};
}

void ModelJob::require_near(const std::string& name, const Source& got, const Source& expected,
                            std::size_t count, double limit) {
  const Source difference = [&](std::size_t first, std::span<double> values) {
    got(first, values);
    const std::vector<double> right = read(expected, first, values.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] -= right[i];
  };
  const double missed = checker().sum_of_squares(difference, count);
  const double size = checker().sum_of_squares(expected, count);
  if (size == 0 || !std::isfinite(size))
    throw CaseError(Outcome::not_run,
                    fmt::format("the CPU's {} is all zero or not finite, so nothing can be "
                                "compared with it; choose a larger model or another seed",
                                name));
  const double error = std::sqrt(missed / size);
  if (std::isnan(error) || error > limit) {
    throw inaccuracy(
        fmt::format("its {} differs from the CPU's in fp64 by {:.3g} in relative L2 "
                    "error, and the limit is {:g}",
                    name, error, limit));
  }
  const std::string key = name + "_error";
  note(key, details().has(key) ? std::max(error, details().real(key)) : error);
}

std::string ModelJob::status_in(std::string_view unit, std::size_t per_sample) const {
  const std::uint64_t held = held_for_checks().count;
  const Bytes used = device().take_peak_memory().value_or(Bytes{});
  peak_memory_ = std::max(peak_memory_, Bytes{used.count - std::min(used.count, held)});
  if (latest_time_ == Seconds{}) return "warming up, " + format_bytes(peak_memory_);
  return fmt::format("{} {}, {}",
                     format_figure(static_cast<double>(batch_ * per_sample) / latest_time_.count()),
                     unit, format_bytes(peak_memory_));
}

void ModelJob::conclude() {
  if (peak_memory_ > Bytes{})
    note("peak_memory_bytes", static_cast<std::int64_t>(peak_memory_.count));
}

void upload_values(Device& device, std::span<const float> values, View target) {
  if (target.type == DType::fp32) {
    device.upload(std::as_bytes(values), target);
  } else if (target.type == DType::i64) {
    std::vector<std::int64_t> whole(values.size());
    std::ranges::transform(values, whole.begin(), [](float value) { return std::lround(value); });
    device.upload(std::as_bytes(std::span(whole)), target);
  } else {
    std::vector<std::byte> bytes(target.bytes());
    encode(target.type, std::vector<double>(values.begin(), values.end()), bytes);
    device.upload(bytes, target);
  }
}

}  // namespace hotsoak
