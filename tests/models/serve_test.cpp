// Serving a language model: its checks, its counts, and how much of it fits.

#include <gmock/gmock.h>

#include "device/backend.hpp"
#include "support/faulty_device.hpp"
#include "workloads/language/serving_job.hpp"
#include "workloads/models/counting.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;

class Serve : public testing::Test {
 protected:
  Record measure(const std::string& words) { return measure_on(device, "serve batch=3 " + words); }

  void expect_wrong(const std::string& words, const std::string& reason) {
    const Record record = measure(words);
    EXPECT_EQ(name_of(record.outcome), "wrong") << words << ": " << record.reason;
    EXPECT_THAT(record.reason, HasSubstr(reason)) << words;
  }

  /// Keeps the latest Generate in `given`, after `change` has had it.
  void on_generate(const std::function<void(problem::Generate&)>& change = [](auto&) {}) {
    device.on_prepare = [this, change](problem::Problem& problem) {
      if (auto* generate = std::get_if<problem::Generate>(&problem)) {
        change(*generate);
        given = *generate;
      }
    };
  }

  FaultyDevice device{load_backend("torch").open(small_cpu())};
  problem::Generate given{};
};

TEST_F(Serve, PassesInEveryPrecisionAndPhase) {
  for (const std::string type : {"fp64", "fp32", "fp16", "bf16"}) {
    for (const char* rest : {" phase=prefill", " phase=decode", " phase=decode context=1"}) {
      const Record record = measure("dtype=" + type + rest);
      ASSERT_EQ(name_of(record.outcome), "passed") << type << rest << ": " << record.reason;
      // Otherwise it did not compute in that type.
      EXPECT_EQ(record.details.real("logits_error") > 1e-5, is_half(parse_dtype(type))) << type;
      EXPECT_EQ(record.check.launches_checked, record.check.launches_run);
    }
  }
}

TEST_F(Serve, DecodingWithTheCacheEqualsAFullForwardPass) {
  on_generate();
  std::vector<double> tokens;
  std::vector<double> decoded;
  Network whole;
  std::vector<float> weights;
  constexpr std::size_t prompt = 9;
  constexpr std::size_t length = prompt + 32;
  device.on_launch = [&](const auto& launch, View logits) {
    launch();
    if (!tokens.empty()) return;
    tokens = read(stored_on(device, given.tokens), 0, length);
    decoded = read(stored_on(device, logits), 0, logits.count);
    whole = *given.network;
    weights.resize(whole.weight_elements());
    for (const Weight& weight : whole.weights)
      given.weights(weight, 0,
                    std::span(weights).subspan(weight.offset, elements_in(weight.extents)));
  };
  measure_on(device, "serve phase=decode batch=1 context=9 new_tokens=32");
  ASSERT_EQ(tokens.size(), length);

  whole.input = {length};
  const std::size_t vocabulary = whole.output().back();
  const Scratch all = allocate_array(device, weights.size(), DType::fp32);
  const Scratch in = allocate_array(device, length, DType::i64);
  const Scratch out = allocate_array(device, length * vocabulary, DType::fp32);
  upload_values(device, weights, all.view);
  upload_values(device, std::vector<float>(tokens.begin(), tokens.end()), in.view);
  device.prepare(problem::Infer{&whole, all.view, in.view, out.view, DType::fp32, false}).launch();
  EXPECT_THAT(read(stored_on(device, out.view), (prompt - 1) * vocabulary, decoded.size()),
              testing::Pointwise(testing::DoubleNear(1e-4), decoded));
}

TEST_F(Serve, APrefillInSeveralPassesIsRight) {
  const Record record = measure("phase=prefill context=2731 layers=1 iterations=1 warmup=0");
  EXPECT_EQ(name_of(record.outcome), "passed") << record.reason;
}

TEST_F(Serve, OfALargeModelOnlySomePositionsAreCheckedInFp64) {
  DeviceInfo cpu = small_cpu();
  cpu.free_memory = gibibytes(4);
  const auto positions_of = [&](const std::string& words) {
    return language::Serving(assignment_of("serve phase=decode new_tokens=4 batch=2 " + words, cpu)
                                 .planned.params)
        .checked_positions();
  };
  EXPECT_THAT(positions_of("context=3"), testing::ElementsAre(0, 1, 2, 3, 4, 5, 6));
  cpu.free_memory = gibibytes(400);
  const std::vector<std::int64_t> some = positions_of("model=70b context=1501");
  EXPECT_THAT(some, testing::ElementsAre(0, 100, 200, 300, 400, 500, 600, 700, 800, 900, 1000, 1100,
                                         1200, 1300, 1400, 1500, 1501, 1502, 1503, 1504));
}

TEST_F(Serve, TheReferenceTakesOtherPositionsFromTheCache) {
  on_generate();
  std::vector<double> found;
  std::vector<double> again;
  device.on_launch = [&](const auto& launch, View logits) {
    launch();
    if (!std::exchange(found, read(stored_on(device, logits), 0, logits.count)).empty()) return;
    const std::vector<double> tokens = read(stored_on(device, given.tokens), 0, 16);
    const std::array arrays{allocate_array(device, 2, DType::i64),
                            allocate_array(device, 2, DType::i64),
                            allocate_array(device, given.cache.count / 8, DType::fp64),
                            allocate_array(device, logits.count, DType::fp64)};
    upload_values(device, std::array{5.0F, 15.0F}, arrays[0].view);
    upload_values(device, std::array{static_cast<float>(tokens[5]), static_cast<float>(tokens[15])},
                  arrays[1].view);
    const auto hook = std::exchange(device.on_launch, nullptr);
    device
        .prepare(problem::Rescore{given.network, given.weights, arrays[0].view, arrays[1].view,
                                  given.cache, arrays[2].view, arrays[3].view})
        .launch();
    again = read(stored_on(device, arrays[3].view), 0, logits.count);
  };
  measure_on(device, "serve phase=prefill batch=1 context=16");
  ASSERT_FALSE(found.empty());
  EXPECT_THAT(again, testing::Pointwise(testing::DoubleNear(1e-4), found));
}

TEST_F(Serve, FailsAKernelThatDoesNothing) {
  device.on_launch = [](const auto&, View) {};
  for (const char* phase : {"phase=prefill", "phase=decode"}) expect_wrong(phase, "not finite");
}

TEST_F(Serve, FailsOneWrongMatrixInAnyLayerAndPrecision) {
  for (const std::string name :
       {"layers.0.self_attn.q_proj.weight", "layers.1.mlp.down_proj.weight"}) {
    on_generate([&](problem::Generate& generate) {
      generate.weights = [&, right = generate.weights](const Weight& weight, std::size_t first,
                                                       std::span<float> values) {
        right(weight, first, values);
        if (weight.names.front() == name) std::ranges::reverse(values);
      };
    });
    for (const std::string type : {"fp32", "fp16", "bf16"})
      expect_wrong("phase=decode dtype=" + type, "differs from the CPU's in fp64");
  }
}

TEST_F(Serve, FailsMissingRotaryPositions) {
  Network unturned;
  on_generate([&](problem::Generate& generate) {
    unturned = *generate.network;
    std::ranges::fill(unturned.frequencies, 0);
    generate.network = &unturned;
  });
  expect_wrong("phase=prefill dtype=bf16", "its cache differs");
}

TEST_F(Serve, FailsWrongLogitsOfASequenceThatOnlyRepeatsAnother) {
  device.on_launch = [&](const auto& launch, View logits) {
    launch();
    upload_values(device, std::array{-50.0F}, logits.slice(logits.count - 1, 1));
  };
  expect_wrong("phase=decode", "its logits differs");
}

TEST_F(Serve, FailsATokenThatIsNotTheLikeliest) {
  on_generate();
  device.on_launch = [&](const auto& launch, View) {
    launch();
    flip_bit(device, given.tokens.slice(given.tokens.count - 1, 1), 0);
  };
  expect_wrong("phase=decode", "new token 5 of sequence 3 does not have the largest logit");
}

TEST_F(Serve, FailsALastBitThatFlipsLaterInTheLogitsOrTheCache) {
  on_generate();
  for (const bool in_cache : {false, true}) {
    for (const char* phase : {"phase=prefill", "phase=decode"}) {
      const std::size_t target = device.samples() + 3;
      device.on_launch = [&](const auto& launch, View logits) {
        launch();
        if (device.samples() == target)
          flip_bit(device, (in_cache ? given.cache : logits).slice(7, 1), 0);
      };
      expect_wrong(phase, "sample 1");
    }
  }
}

Fields params_on(const std::string& words, Bytes memory) {
  const DeviceInfo gpu{.name = "cuda:0", .cores = 132, .memory = memory, .free_memory = memory};
  return assignment_of(words, gpu).planned.params;
}

TEST(LanguageModels, ThePresetsHaveThePublishedNumbersOfParameters) {
  const std::map<std::string_view, std::size_t> published{
      {"135m", 134'515'008}, {"1b", 1'235'814'400}, {"8b", 8'030'261'248}, {"70b", 70'553'706'496}};
  for (const auto& [name, count] : published) {
    const LlamaShape& shape = std::ranges::find(llama_presets(), name, &LlamaPreset::name)->shape;
    EXPECT_EQ(parameters_of(llama(shape, 1, NetworkBuilder::Use::inference)), count) << name;
  }
}

TEST(LanguageModels, WorkIsCountedAsTheManualSays) {
  // Of `tiny`: the linear weights of its two layers, of its output layer, and its norms.
  constexpr double in_layers = 2 * 64 * (128 + 64 + (3 * 176));
  constexpr double in_head = 512 * 64;
  constexpr double in_norms = 5 * 64;
  constexpr double attention = 2 * 4 * 64 * 10 * 11 / 2.0;
  const auto work_of = [](const std::string& words) {
    const Case planned = assignment_of(words).planned;
    return find_workload(planned.workload).work(planned.params);
  };
  const auto prefill = work_of("serve phase=prefill batch=3 context=10");
  EXPECT_EQ(prefill[0].count, 30);
  EXPECT_EQ(prefill[2].count, 3 * ((2 * in_layers * 10) + (2 * in_head) + attention));
  const auto decode = work_of("serve phase=decode batch=3 context=10 new_tokens=2");
  EXPECT_EQ(decode[0].count, 6);
  EXPECT_EQ(decode[2].count,
            4 * ((2 * (in_layers + in_head + in_norms)) + (3 * (11 + 12) * 2 * 64)));
  EXPECT_EQ(work_of("train-llm batch=3 seq_len=10")[2].count,
            3 * 3 * ((2 * (in_layers + in_head) * 10) + attention));
}

TEST(LanguageModels, AsManyLayersRunAsFit) {
  EXPECT_EQ(params_on("serve model=8b batch=32 context=2048", gibibytes(79)).count("layers"), 32U);
  for (const char* phase : {"prefill", "decode"}) {
    const Fields params =
        params_on(std::string("serve model=70b batch=1 context=512 phase=") + phase, gibibytes(79));
    EXPECT_EQ(params.text("dtype"), "bf16");
    EXPECT_EQ(find_workload("serve").label(params),
              std::string("70b (40 of 80 layers) ") + phase + " 1x512");
  }
  EXPECT_THROW(assignment_of("serve model=70b layers=80 batch=1024 context=8192"), InputError);
  EXPECT_THROW(params_on("serve model=8b layers=33", gibibytes(79)), InputError);
}

}  // namespace
}  // namespace hotsoak::test
