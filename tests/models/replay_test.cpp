// Training steps are run twice, and a back end that cannot repeat them says so.

#include <gmock/gmock.h>

#include "device/backend.hpp"
#include "model/case_error.hpp"
#include "support/faulty_device.hpp"
#include "workloads/models/step_replay.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;

constexpr const char* replayed_gpt =
    "train-gpt seq_len=16 model_width=32 heads=4 layers=2 vocabulary=100 batch=2 warmup=0 "
    "iterations=11";

TEST(StepReplay, CatchesTheLastBitOfAWeightInAnyStepAndInAnyReplay) {
  // The launches are the checked gradient, one step and its replay, and then eleven and theirs.
  for (const std::size_t target : {2U, 3U, 4U, 11U, 15U, 22U, 25U}) {
    FaultyDevice device(load_backend("torch").open(small_cpu()));
    std::optional<Checkpointing> state;
    device.on_kernel = [&](const Kernel& kernel) {
      state = kernel.checkpointing ? kernel.checkpointing : state;
    };
    std::size_t launches = 0;
    device.on_launch = [&](const auto& launch, View) {
      launch();
      if (++launches != target || !state) return;
      const Scratch copy = allocate_array(device, state->size.count, DType::fp8);
      state->save(copy.view);
      std::array<std::byte, 1> byte{};
      device.download(copy.view, byte);
      byte[0] ^= std::byte{1};
      device.upload(byte, copy.view);
      state->load(copy.view);
    };
    EXPECT_THAT(measure_on(device, replayed_gpt).reason,
                HasSubstr("run again from the same checkpoint"))
        << target;
  }
}

/// A trainer whose state is one word, and whose steps are `step`.
class WordTrainer {
 public:
  explicit WordTrainer(std::function<void(std::int32_t&)> step, const std::string& obstacle = "")
      : step_(std::move(step)),
        replay_(*device_, alone_, 0,
                {.size = {4},
                 .save = [this](View to) { *saved_.emplace_back(to.as<std::int32_t>()) = word_; },
                 .load = [this](View from) { word_ = *from.as<std::int32_t>(); },
                 .digest = [this] { return static_cast<std::uint64_t>(word_); },
                 .reseed = [](std::uint64_t) {},
                 .obstacle = [obstacle] { return obstacle; }},
                1, [this](std::size_t) {
                  step_(word_);
                  return StepDigests{};
                }) {}

  StepReplay& replay() { return replay_; }
  std::int32_t& saved(std::size_t number) { return *saved_.at(number); }
  void take_step() {
    step_(word_);
    replay_.add_step({});
  }

 private:
  std::unique_ptr<Device> device_ = open_cpu();
  Communicator alone_;
  std::int32_t word_ = 0;
  std::vector<std::int32_t*> saved_;
  std::function<void(std::int32_t&)> step_;
  StepReplay replay_;
};

TEST(StepReplay, OnlyAGpuWhoseFirstStepNeverRepeatsIsInconclusive) {
  std::int32_t calls = 0;
  const auto never_repeats = [&](std::int32_t& word) { word += ++calls; };
  WordTrainer cpu(never_repeats);
  EXPECT_THROW(cpu.take_step(), CaseError);

  WordTrainer gpu(never_repeats);
  gpu.replay().doubt_library();
  const auto ends_as = [](Outcome outcome) {
    return testing::Throws<CaseError>(testing::Property(&CaseError::outcome, outcome));
  };
  EXPECT_THAT([&] { gpu.take_step(); }, ends_as(Outcome::not_run));

  for (const std::int32_t wrong_call : {1, 2}) {
    calls = 0;
    WordTrainer errs_once([&](std::int32_t& word) { word += ++calls == wrong_call ? 2 : 1; });
    errs_once.replay().doubt_library();
    EXPECT_THAT([&] { errs_once.take_step(); }, ends_as(Outcome::wrong));
  }
}

TEST(StepReplay, AFlipInACheckpointThatIsNoLongerNeededIsAFaultToo) {
  for (const int more_steps : {0, 1}) {
    WordTrainer trainer([](std::int32_t& word) { ++word; });
    trainer.take_step();
    trainer.replay().finish();
    trainer.saved(0) ^= 4;
    for (int step = 0; step < more_steps; ++step) trainer.take_step();
    EXPECT_THROW(trainer.replay().finish(), CaseError);
  }
}

TEST(StepReplay, StepsThatCannotRepeatAreNotCountedAsChecked) {
  std::int32_t calls = 0;
  WordTrainer trainer([&](std::int32_t& word) { word += ++calls; }, "no determinism");
  trainer.take_step();
  EXPECT_EQ(calls, 1);

  FaultyDevice device(load_backend("torch").open(small_cpu()));
  device.on_kernel = [](Kernel& kernel) {
    if (kernel.checkpointing) kernel.checkpointing->obstacle = [] { return "no determinism"; };
  };
  const Record record = measure_on(device, replayed_gpt);
  EXPECT_EQ(name_of(record.outcome), "passed");
  EXPECT_EQ(record.check.launches_checked, 0U);
  EXPECT_EQ(record.details.text("steps_not_checked"), "no determinism");
}

TEST(FusedAttention, IsRightInEveryTypeAndRepeatsBetweenRuns) {
  FaultyDevice device(load_backend("torch").open(small_cpu()));
  for (const std::string type : {"fp32", "fp16", "bf16"}) {
    const std::string words = "screen-attention heads=3 seq_len=100 dtype=" + type;
    const Record record = measure_on(device, words);
    ASSERT_EQ(name_of(record.outcome), "passed") << record.reason;
    EXPECT_EQ(measure_on(device, words).details.text("digest.1"), record.details.text("digest.1"));
    EXPECT_NE(measure_on(device, words + " seed=2").details.text("digest.1"),
              record.details.text("digest.1"));
  }
  device.on_prepare = [](problem::Problem& given) {
    if (auto* attention = std::get_if<problem::Attention>(&given))
      std::swap(attention->q, attention->k);
  };
  EXPECT_EQ(name_of(measure_on(device, "screen-attention dtype=bf16").outcome), "wrong");
}

}  // namespace
}  // namespace hotsoak::test
