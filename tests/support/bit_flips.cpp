#include "support/bit_flips.hpp"

#include <atomic>

#include "device/backend.hpp"
#include "run/worker/measure.hpp"
#include "support/faulty_device.hpp"

namespace hotsoak::test {
namespace {

void flip_bit_of(Device& device, View array, std::uint64_t place) {
  const std::uint64_t bit = place % (8 * array.bytes());
  const View one{.address = array.address + (bit / 8), .count = 1, .type = DType::fp8};
  std::array<std::byte, 1> byte{};
  device.download(one, byte);
  byte[0] ^= std::byte{1} << (bit % 8);
  device.upload(byte, one);
}

/// A checkpoint starts with the weights.
void flip_weight(Device& device, const Checkpointing& state, std::size_t weights,
                 std::uint64_t place) {
  const Scratch copy = allocate_array(device, state.size.count / 4, DType::i32);
  state.save(copy.view);
  flip_bit_of(device, copy.view.slice(0, weights), place);
  state.load(copy.view);
}

}  // namespace

std::vector<std::string> cases_to_flip(bool has_torch) {
  std::vector<std::string> cases{"gemm m=256 n=256 k=256",
                                 "gemm m=16 n=16 k=16 dtype=bf16",
                                 "conv",
                                 "fft",
                                 "attention",
                                 "spmm",
                                 "heat time_steps=6",
                                 "schrodinger time_steps=6",
                                 "atomics",
                                 "atomics method=bins",
                                 "memory pattern=triad",
                                 "memory pattern=copy",
                                 "memory pattern=streaming",
                                 "memory pattern=unit",
                                 "memory pattern=random",
                                 "memory pattern=chase",
                                 "fill",
                                 "memtest",
                                 "transfer direction=write passes=4",
                                 "transfer direction=both passes=4",
                                 "pinned-copy direction=read passes=4",
                                 "peer-copy direction=write passes=4",
                                 "contended-copy direction=write",
                                 "allreduce passes=4",
                                 "bigint threads=all",
                                 "hash size=4KiB threads=all",
                                 "compress size=4KiB threads=all",
                                 "burn",
                                 "pulse",
                                 "screen",
                                 "screen-gemm"};
  if (has_torch) {
    const char* gpt =
        "train-gpt seq_len=16 model_width=32 heads=4 layers=2 vocabulary=100 batch=2 iterations=10";
    cases.insert(cases.end(),
                 {"screen-attention", "train-cnn channels=8 batch=4 iterations=10", gpt,
                  "train-mlp input_size=32 hidden_size=48 output_size=8 batch=7 iterations=10",
                  "infer input_size=16 stages=2 output_size=10 batch=5"});
  }
  return cases;
}

BitFlipper::BitFlipper(std::string words) : words_(std::move(words)) {
  Run clean = run(0, 0);
  healthy_ = std::move(clean.record);
  launches_ = clean.launches;
}

Record BitFlipper::with_flip(std::mt19937_64& random) const {
  // The number of launches depends on their speed, so a run can end before its target.
  for (;;) {
    const std::size_t target = 1 + (random() % launches_);
    if (Run tried = run(target, random()); tried.launches >= target) return std::move(tried.record);
  }
}

BitFlipper::Run BitFlipper::run(std::size_t target, std::uint64_t place) const {
  DeviceInfo cpu = small_cpu();
  // So that memtest needs no second array to flush the cache, whose contents count for nothing.
  cpu.cache = {4096};
  const message::Assign assignment = assignment_of(words_ + " warmup=0", cpu);
  FaultyDevice device(load_backend(assignment.device.backend).open(cpu));
  device.spoils_marches = assignment.planned.workload == "memtest";
  device.spoils_screens = assignment.planned.workload == "screen";
  device.time_lanes(Seconds(3e-5), Seconds(1e-5));

  std::byte* probe_ticks = nullptr;
  std::size_t weights = 0;
  device.on_prepare = [&](problem::Problem& given) {
    if (const auto* probe = std::get_if<problem::Probe>(&given)) probe_ticks = probe->out.address;
    if (const auto* step = std::get_if<problem::TrainStep>(&given)) weights = step->weights.count;
  };
  bool is_sampling = false;
  std::optional<Checkpointing> state;
  device.on_kernel = [&](const Kernel& kernel) {
    if (kernel.checkpointing && !is_sampling) state = kernel.checkpointing;
  };
  std::atomic<std::size_t> launches = 0;
  device.on_launch = [&](const auto& launch, View output) {
    launch();
    const bool is_probe = probe_ticks != nullptr && output.address == probe_ticks;
    if (!is_sampling || !device.timing() || is_probe || ++launches != target) return;
    if (state) flip_weight(device, *state, weights, place);
    if (!state) flip_bit_of(device, output, place);
  };
  SupervisorConnection supervisor = silent_supervisor();
  supervisor.start_together = [&] { is_sampling = true; };
  Record record = measure(assignment, device, supervisor);
  return {.record = std::move(record), .launches = launches};
}

}  // namespace hotsoak::test
