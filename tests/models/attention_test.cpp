// Scaled dot-product attention in LibTorch's fused kernels.

#include <gmock/gmock.h>

#include "device/backend.hpp"
#include "model/baseline.hpp"
#include "support/faulty_device.hpp"
#include "workloads/stored.hpp"
#include "workloads/workload.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;

const std::string fused = "attention fused=true batch=2 heads=2 seq_len=37 ";

class ScaledAttention : public testing::Test {
 protected:
  void on_attention(const std::function<void(problem::Attention&)>& change) {
    device.on_prepare = [change](problem::Problem& given) {
      if (auto* attention = std::get_if<problem::Attention>(&given)) change(*attention);
    };
  }

  FaultyDevice device{load_backend("torch").open(small_cpu())};
};

TEST(AttentionBaselines, ApplyOnlyToTheFormThatTheyName) {
  const DeviceInfo cpu = small_cpu();
  const auto accepts = [&](const CaseFilter& filter, const std::string& words) {
    return filter.accepts(assignment_of(words, cpu).planned, cpu);
  };
  const CaseFilter plain{.workload = "attention"};
  const CaseFilter forward{.workload = "attention", .params = {{"fused", {"true"}}}};
  EXPECT_TRUE(accepts(plain, "attention"));
  EXPECT_FALSE(accepts(plain, fused + "causal=false"));
  EXPECT_TRUE(accepts(forward, fused + "causal=false"));
  for (const char* more : {"causal=true", "backward=true"})
    EXPECT_FALSE(accepts(forward, fused + more));
}

TEST_F(ScaledAttention, IsRightInEveryTypeAndForm) {
  for (const std::string type : {"fp32", "fp16", "bf16"}) {
    for (const char* form : {"", " causal=true", " backward=true", " causal=true backward=true"}) {
      const Record record = measure_on(device, (fused + "dtype=").append(type).append(form));
      EXPECT_EQ(name_of(record.outcome), "passed") << type << form << ": " << record.reason;
      EXPECT_EQ(record.check.launches_checked, record.check.launches_run);
    }
  }
}

TEST_F(ScaledAttention, FailsAMissingMaskAndAWrongGradientEvenInBf16) {
  on_attention([](problem::Attention& given) { given.is_causal = false; });
  EXPECT_THAT(measure_on(device, fused + "causal=true dtype=bf16").reason, HasSubstr("output"));
  on_attention([](problem::Attention& given) { given.out_gradient = given.v; });
  EXPECT_THAT(measure_on(device, fused + "backward=true dtype=bf16").reason,
              HasSubstr("query's gradient"));
}

TEST_F(ScaledAttention, GradientsAreComparedBitForBitOnlyWhereTheyRepeat) {
  View gradients;
  on_attention([&](problem::Attention& given) { gradients = given.gradients; });
  const auto record_with_flip = [&](std::size_t bit) {
    device.on_launch = [&, bit, first = device.samples() + 2](const auto& launch, View) {
      launch();
      if (device.samples() >= first) flip_bit(device, gradients.slice(5, 1), bit);
    };
    return measure_on(device, fused + "backward=true iterations=5");
  };
  EXPECT_EQ(name_of(record_with_flip(0).outcome), "wrong");
  device.on_kernel = [](Kernel& kernel) { kernel.details.set("gradients_repeat", false); };
  const Record rounded = record_with_flip(0);
  EXPECT_EQ(name_of(rounded.outcome), "passed") << rounded.reason;
  EXPECT_EQ(rounded.check.launches_checked, 0U);
  EXPECT_THAT(record_with_flip(30).reason, HasSubstr("query's gradient 5"));
}

TEST(AttentionWork, IsCountedForEachForm) {
  const auto operations = [](const std::string& form) {
    const Fields params =
        assignment_of("attention batch=1 heads=1 seq_len=3 head_dim=8 " + form).planned.params;
    return find_workload("attention").work(params).front().count;
  };
  EXPECT_EQ(operations("fused=false"), 2 * 9 * 8);
  EXPECT_EQ(operations("fused=true"), 4 * 9 * 8);
  EXPECT_EQ(operations("fused=true causal=true"), 4 * 6 * 8);
  EXPECT_EQ(operations("fused=true backward=true"), 12 * 9 * 8);
  EXPECT_THROW(operations("causal=true"), InputError);
  EXPECT_THROW(operations("fused=true dtype=fp8"), InputError);
}

}  // namespace
}  // namespace hotsoak::test
