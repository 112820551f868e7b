// Plants in the models the faults that their checks must catch.

#include <gmock/gmock.h>

#include <cmath>

#include "device/backend.hpp"
#include "device/network.hpp"
#include "judge/judge.hpp"
#include "judge/totals.hpp"
#include "model/case_error.hpp"
#include "plan/planner.hpp"
#include "run/worker/measure.hpp"
#include "support/faulty_device.hpp"
#include "workloads/models/model_job.hpp"
#include "workloads/models/precision.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;

constexpr const char* small_cnn = "train-cnn channels=8 batch=4";
constexpr const char* small_gpt =
    "train-gpt seq_len=16 model_width=32 heads=4 layers=2 vocabulary=100 batch=2";
constexpr const char* small_mlp = "train-mlp input_size=32 hidden_size=48 output_size=8 batch=7";
constexpr const char* small_convnet = "infer input_size=16 stages=2 output_size=10 batch=5";

class Models : public testing::Test {
 protected:
  void expect_wrong(const std::string& words, const std::string& reason) {
    const Record record = measure_on(device, words);
    EXPECT_EQ(name_of(record.outcome), "wrong") << words << ": " << record.reason;
    EXPECT_THAT(record.reason, HasSubstr(reason)) << words;
    EXPECT_TRUE(record.metrics.empty());
  }

  /// Calls `change` on each TrainStep that is prepared, whose rule it may alter.
  void on_training(const std::function<void(problem::TrainStep&, Training&)>& change) {
    device.on_prepare = [this, change](problem::Problem& problem) {
      auto* step = std::get_if<problem::TrainStep>(&problem);
      if (step == nullptr) return;
      rule = *step->training;
      step->training = &rule;
      change(*step, rule);
    };
  }

  FaultyDevice device{load_backend("torch").open(small_cpu())};
  Training rule;
};

TEST_F(Models, LearnInEveryPrecision) {
  for (const std::string model : {small_cnn, small_gpt, small_mlp}) {
    for (const char* type : {"fp64", "fp32", "fp16", "bf16"}) {
      const Record record = measure_on(device, model + " iterations=25 dtype=" + type);
      ASSERT_EQ(name_of(record.outcome), "passed") << model << type << ": " << record.reason;
      EXPECT_GT(record.details.real("loss_fell_by"), 0) << model << type;
      // Otherwise it did not compute in that type.
      const double error = record.details.real("logits_error");
      EXPECT_EQ(error > 1e-5, is_half(parse_dtype(type))) << model << type << ": " << error;
    }
  }
}

TEST_F(Models, FailAKernelThatDoesNothing) {
  device.on_launch = [](const auto&, View) {};
  for (const char* model : {small_cnn, small_gpt, small_mlp}) expect_wrong(model, "nan");
  expect_wrong(small_convnet, "its output differs");
  expect_wrong("precision operation=fp16_linear", "its output differs");
}

TEST_F(Models, FailABatchThatIsReplacedByNoiseInEveryPrecision) {
  on_training([&](problem::TrainStep& step, Training&) {
    std::vector<float> noise(step.in.count);
    for (std::size_t i = 0; i < noise.size(); ++i)
      noise[i] = static_cast<float>(random_bits(7, position_of(i)) % 4);
    if (step.gradient.count > 0) upload_values(device, noise, step.in);
  });
  for (const std::string model : {small_cnn, small_gpt, small_mlp}) {
    for (const char* type : {"fp32", "fp16", "bf16"})
      expect_wrong(model + " dtype=" + type, "differs from the CPU's");
  }
}

TEST_F(Models, FailAWrongGradientBehindRightLogits) {
  on_training([&](problem::TrainStep& step, Training&) {
    if (step.gradient.count > 0)
      upload_values(device, std::vector<float>(step.targets.count, 9), step.targets);
  });
  for (const std::string model : {small_cnn, small_gpt, small_mlp})
    expect_wrong(model + " dtype=bf16", "its gradient differs");
}

TEST_F(Models, FailAnOptimizerThatDoesNothing) {
  on_training([](problem::TrainStep&, Training& given) { given.learning_rate = 0; });
  for (const std::string model : {small_gpt, small_mlp, small_cnn})
    expect_wrong(model + " iterations=20", "the loss did not fall");
}

TEST_F(Models, FailALateLossThatIsNotFinite) {
  device.on_launch = [&](const auto& launch, View) {
    if (device.samples() != 4) launch();
  };
  expect_wrong(small_mlp, "the loss of step 4");
}

TEST_F(Models, FailGradientsThatKeepOverflowing) {
  on_training([](problem::TrainStep&, Training&) {});
  device.on_launch = [&](const auto& launch, View) {
    launch();
    if (device.samples() % 2 == 1) upload_values(device, std::array{1.0F}, rule.skipped);
  };
  expect_wrong(std::string(small_mlp) + " dtype=fp16 iterations=50",
               "not finite in 17 of 33 steps");
}

TEST_F(Models, DoNotBlameTheDeviceForALearningRateThatDiverges) {
  const Record record =
      measure_on(device, std::string(small_mlp) + " learning_rate=1e6 iterations=25");
  EXPECT_EQ(name_of(record.outcome), "not_run");
  EXPECT_THAT(record.reason, HasSubstr("learning_rate of 1e+06"));
}

TEST_F(Models, FailAWrongLastSampleOfABatch) {
  device.on_launch = [&](const auto& launch, View output) {
    launch();
    device.set_bytes(output.slice(output.count - 1, 1), std::byte{0x42});
  };
  expect_wrong(std::string(small_convnet) + " dtype=bf16", "its output differs");
}

TEST_F(Models, CatchInjectedFaults) {
  for (const std::string model : {small_cnn, small_gpt, small_mlp, small_convnet}) {
    expect_wrong(model + " inject=wrong", "differs from the");
    expect_wrong(model + " inject=nan", "differs from the");
    const Record slow = measure_on(device, model + " inject=slow");
    ASSERT_EQ(slow.references.size(), 1U) << slow.reason;
    EXPECT_EQ(slow.references[0].kind, ReferenceKind::control);
  }
}

/// The CPU stands for three devices, whose parts of a batch of seven are unequal.
TEST_F(Models, ABatchThatIsSplitTrainsAsAWholeOneDoes) {
  const Record whole = measure_on(device, std::string(small_mlp) + " iterations=20");
  message::Assign assignment = assignment_of(std::string(small_mlp) + " iterations=20");
  assignment.planned.params.set("gpus", std::int64_t{3});
  assignment.partners = {assignment.device, assignment.device};
  assignment.device.peers = {{.name = "cpu"}, {.name = "cpu"}};
  const Record split = measure(assignment, device, silent_supervisor());
  ASSERT_EQ(name_of(split.outcome), "passed") << split.reason;
  EXPECT_EQ(split.details.text("batch_per_gpu"), "3,2,2");
  EXPECT_NEAR(split.details.real("last_loss"), whole.details.real("last_loss"), 1e-5);
  EXPECT_LT(split.details.real("last_loss"), split.details.real("first_loss") - 1e-2);
}

TEST_F(Models, TryOnceMoreInFp32AfterAnErrorOfCublasOnlyIfAsked) {
  // A CPU would step down at once.
  DeviceInfo gpu = small_cpu();
  gpu.name = "cuda:0";
  std::string error = "CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling cublasGemmEx";
  on_training([&](problem::TrainStep&, Training& given) {
    if (given.precision == DType::fp16) throw CaseError(Outcome::not_run, error);
  });
  const auto run = [&](const std::string& more) {
    return measure(assignment_of(std::string(small_mlp) + " dtype=fp16" + more, gpu), device,
                   silent_supervisor());
  };
  EXPECT_EQ(name_of(run("").outcome), "not_run");
  const Record record = run(" precision_fallback=true");
  ASSERT_EQ(name_of(record.outcome), "passed") << record.reason;
  EXPECT_EQ(record.params.text("dtype"), "fp16");
  EXPECT_EQ(record.details.text("computed_in"), "fp32");
  EXPECT_THAT(record.warnings, testing::Contains(HasSubstr("CUBLAS_STATUS_EXECUTION_FAILED")));
  error = "CUDA out of memory";
  EXPECT_EQ(name_of(run(" precision_fallback=true").outcome), "not_run");
}

TEST(Precision, StepsDownTheLadderOnlyIfAsked) {
  const DeviceInfo t4{.name = "cuda:0", .model = "T4", .missing_types = {"tf32", "bf16", "fp8"}};
  const DeviceInfo old{.name = "cuda:0", .missing_types = {"tf32", "bf16", "fp16"}};
  const auto on = [](const DeviceInfo& device, const char* type) {
    return name_of(precision_on({{"dtype", type}, {"precision_fallback", true}}, device).type);
  };
  EXPECT_EQ(on(t4, "tf32"), "fp16");
  EXPECT_EQ(on(t4, "bf16"), "fp16");
  EXPECT_EQ(on(t4, "fp16"), "fp16");
  EXPECT_EQ(on(old, "bf16"), "fp32");
  EXPECT_EQ(on(small_cpu(), "fp16"), "fp32");
  EXPECT_THAT(precision_obstacle({{"dtype", "bf16"}}, t4), HasSubstr("T4 has no bf16"));
}

std::vector<DeviceInfo> three_gpus() {
  std::vector<DeviceInfo> gpus;
  for (const char* name : {"cuda:2", "cuda:9", "cuda:10"})
    gpus.push_back(
        {.name = name, .backend = "cuda", .memory = gibibytes(80), .free_memory = gibibytes(80)});
  for (DeviceInfo& gpu : gpus) {
    for (const DeviceInfo& other : gpus) {
      if (&other != &gpu) gpu.peers.push_back({.name = other.name});
    }
  }
  return gpus;
}

TEST(ModelPlans, ASplitBatchIsOneCaseOfTheFirstGpu) {
  const Plan plan = make_plan(request_of("train-mlp gpus=all"), {.devices = three_gpus()});
  ASSERT_EQ(plan.cases.size(), 1U);
  EXPECT_EQ(plan.cases[0].device, "cuda:2");
  EXPECT_EQ(plan.cases[0].backend, "torch");
  EXPECT_THAT(plan.cases[0].partners(), testing::ElementsAre("cuda:9", "cuda:10"));
}

TEST(ModelPlans, TheNodesTotalNeedsARateFromEveryGpu) {
  const Plan plan = make_plan(request_of("infer"), {.devices = three_gpus()});
  std::vector<CaseResult> results;
  for (const Case& planned : plan.cases) {
    Record& record = results.emplace_back(
        CaseResult{blank_record(planned, plan.device(planned.device), Outcome::passed, "")});
    record.details.set("adds_up", true);
    record.metrics["rate"].summary.median = 100.0 + static_cast<double>(planned.id);
  }
  ASSERT_EQ(totals_of(plan, results).size(), 1U);
  EXPECT_EQ(totals_of(plan, results)[0].rate, 303);
  results[1].metrics.clear();
  EXPECT_TRUE(totals_of(plan, results).empty());
}

TEST(ModelPlans, SpeedIsJudgedOnlyWhereItIsTheGpusOwnAndOfLikeWork) {
  Plan plan = make_plan(request_of("infer dtype=fp16"), {.devices = three_gpus()});
  const auto references_of_last = [&](const Fields& details) {
    std::vector<Record> results;
    for (const Case& planned : plan.cases) {
      Record& record = results.emplace_back(
          blank_record(planned, plan.device(planned.device), Outcome::passed, ""));
      record.samples = record.check.samples_checked = 1;
      record.details = {{"timed_seconds", 1.0}, {"computed_in", "fp16"}};
      record.metrics["rate"] = {.unit = "samples/s",
                                .summary = {.median = 1, .interval = Interval{1, 1}}};
    }
    results.back().details.merge(details);
    return judge({.plan = plan, .records = results, .finished = true}, {})
        .results.back()
        .references.size();
  };
  plan.cases.back().references = {{.kind = ReferenceKind::table}};
  EXPECT_EQ(references_of_last({}), 1U);
  EXPECT_EQ(references_of_last({{"paced_by_host", true}}), 0U);
  plan.cases.back().references = {{.kind = ReferenceKind::baseline}};
  EXPECT_EQ(references_of_last({}), 2U);
  EXPECT_EQ(references_of_last({{"computed_in", "fp32"}, {"fallback_reason", "cuBLAS"}}), 0U);
}

TEST(ModelWork, CountsWhatIsPublished) {
  const auto flops_of = [](const std::string& words) {
    const Case planned = assignment_of(words + " batch=1", three_gpus()[0]).planned;
    return find_workload(planned.workload).work(planned.params).at(2).count;
  };
  EXPECT_EQ(flops_of("infer"), 81'477'120);
  // torchvision gives 4.09 billion multiply-adds.
  EXPECT_NEAR(flops_of("infer model=resnet50") / 2e9, 4.09, 0.005);
  EXPECT_EQ(flops_of("train-mlp"), (4.0 * 4096 * 4096) + (6.0 * 4096 * 2000));
  const double token = (6 * 12.0 * 512 * 512) + (32000.0 * 512) + (6 * 257.0 * 512);
  EXPECT_EQ(flops_of("train-gpt"), 6 * 256 * token);
}

}  // namespace
}  // namespace hotsoak::test
