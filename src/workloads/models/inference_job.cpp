#include "workloads/models/inference_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace hotsoak {
namespace {

/// Values are exact in every type. Each image has a contrast of its own, which pooling keeps.
std::vector<float> seeded_inputs(const Network& network, std::size_t samples, std::uint64_t seed) {
  const std::size_t each = elements_in(network.input);
  const Pattern pixels = Pattern::uniform(DType::bf16, seed);
  std::vector<float> values(samples * each);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Position at = position_of(i);
    values[i] = network.takes_tokens()
                    ? static_cast<float>(random_bits(seed, at) % network.weights[0].extents[0])
                    : pattern_value<Shape::uniform, float>(pixels, at) * (i < each ? 1.0F : 2.0F);
  }
  return values;
}

}  // namespace

InferenceJob::InferenceJob(const JobContext& context, Network network)
    : ModelJob(context, std::move(network)) {
  set_up(false);
  // Each device serves its own requests.
  note("adds_up", true);
}

InferenceJob::InferenceJob(const JobContext& context, Network network, std::size_t batch,
                           DType precision, bool autocast)
    : ModelJob(context, std::move(network), batch, precision) {
  set_up(autocast);
}

void InferenceJob::set_up(bool autocast) {
  load_weights();
  const std::size_t each = elements_in(network().input);
  const DType pixel = autocast ? DType::fp32 : precision();
  const View in = allocate(batch() * each, network().takes_tokens() ? DType::i64 : pixel);
  inputs_ = seeded_inputs(network(), distinct(), seed(1));
  for (std::size_t sample = 0; sample < batch(); ++sample)
    upload_values(device(), std::span(inputs_).subspan(sample % distinct() * each, each),
                  in.slice(sample * each, each));
  set_output(allocate(batch() * elements_in(network().output()), precision()));
  add_kernel(problem::Infer{.network = &network(),
                            .weights = weights(),
                            .in = in,
                            .out = output(),
                            .precision = precision(),
                            .autocast = autocast});
}

std::vector<double> InferenceJob::expected_output() const {
  const std::unique_ptr<Device> cpu = open_reference();
  const Scratch own_weights = allocate_array(*cpu, weights().count, DType::fp32);
  const Scratch in =
      allocate_array(*cpu, inputs_.size(), network().takes_tokens() ? DType::i64 : DType::fp64);
  const Scratch out =
      allocate_array(*cpu, distinct() * elements_in(network().output()), DType::fp64);
  put_weights(*cpu, own_weights.view);
  upload_values(*cpu, inputs_, in.view);
  cpu->prepare(problem::Infer{.network = &network(),
                              .weights = own_weights.view,
                              .in = in.view,
                              .out = out.view,
                              .precision = DType::fp64,
                              .autocast = false})
      .launch();
  return read(stored_on(*cpu, out.view), 0, out.view.count);
}

void InferenceJob::check_result() {
  const std::vector<double> expected = expected_output();
  const std::size_t each = expected.size() / distinct();
  for (std::size_t sample = 0; sample < batch(); ++sample) {
    const Source right = [&](std::size_t first, std::span<double> values) {
      std::ranges::copy(
          std::span(expected).subspan((sample % distinct() * each) + first, values.size()),
          values.begin());
    };
    require_near("output", stored(output().slice(sample * each, each)), right, each,
                 output_limit(precision()));
  }
  if (params().has("save_outputs")) save_outputs();
  // Reset the peak. On a CPU, it includes the memory that the reference run used.
  static_cast<void>(device().take_peak_memory());
}

void InferenceJob::save_outputs() const {
  const auto of_batch = [&](Extents extents) {
    if (extents.size() == 3) std::ranges::rotate(extents, extents.begin() + 1);
    extents.insert(extents.begin(), distinct());
    return extents;
  };
  const std::vector<double> in(inputs_.begin(), inputs_.end());
  const std::vector<double> out =
      read(stored(output()), 0, distinct() * elements_in(network().output()));
  save_arrays(params().text("model"),
              std::array{NamedArray{"input", of_batch(network().input), in},
                         NamedArray{"output", of_batch(network().output()), out}});
}

void InferenceJob::sample_counted(Seconds time) {
  ModelJob::sample_counted(time);
  if (passes_++ % stride_ == 0) latencies_.push_back(time);
  constexpr std::size_t most_kept = 1U << 18U;
  if (latencies_.size() < most_kept) return;
  for (std::size_t i = 0; i < most_kept / 2; ++i) latencies_[i] = latencies_[2 * i];
  latencies_.resize(most_kept / 2);
  stride_ *= 2;
}

void InferenceJob::conclude() {
  ModelJob::conclude();
  std::ranges::sort(latencies_);
  for (const std::size_t percent : {50U, 95U, 99U}) {
    const std::size_t rank = ((percent * latencies_.size()) + 99) / 100;
    note(fmt::format("latency_p{}_ms", percent), 1000 * latencies_.at(rank - 1).count());
  }
}

}  // namespace hotsoak
