// The measuring loop on the real CUDA plugin, under the simulator. This program defines some of
// CUDA's calls itself, to watch their order and to plant faults.

#include <cublasLt.h>
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <thread>

#include "device/backend.hpp"
#include "device/digest.hpp"
#include "run/worker/measure.hpp"
#include "support/cases.hpp"

namespace {

/// Products are counted from the start of sampling.
struct Watch {
  bool is_sampling = false, is_capturing = false, drops_digests = false;
  std::size_t products = 0, graphs = 0, stream_waits = 0;
  /// How many had been launched at each wait for an event.
  std::vector<std::size_t> products_at_waits;
  std::function<void(std::byte* output, cudaStream_t)> after_product;
  std::function<void(cudaStream_t)> after_graph;
  std::function<cublasStatus_t()> in_capture;
};

Watch& watch() {
  static Watch watched;
  return watched;
}

template <class Function>
Function* simulators(Function* /*own*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

cublasStatus_t cublasLtMatmul(cublasLtHandle_t library, cublasLtMatmulDesc_t operation,
                              const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                              const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
                              const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
  if (watch().is_capturing && watch().in_capture) return watch().in_capture();
  const cublasStatus_t status = simulators(cublasLtMatmul, "cublasLtMatmul")(
      library, operation, alpha, a, a_layout, b, b_layout, beta, c, c_layout, d, d_layout,
      algorithm, workspace, workspace_bytes, stream);
  if (watch().is_sampling) ++watch().products;
  if (watch().after_product) watch().after_product(static_cast<std::byte*>(d), stream);
  return status;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  watch().is_capturing = true;
  return simulators(cudaStreamBeginCapture, "cudaStreamBeginCapture")(stream, mode);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  watch().is_capturing = false;
  return simulators(cudaStreamEndCapture, "cudaStreamEndCapture")(stream, graph);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  const cudaError_t status = simulators(cudaGraphLaunch, "cudaGraphLaunch")(executable, stream);
  if (watch().is_sampling) ++watch().graphs;
  if (watch().after_graph) watch().after_graph(stream);
  return status;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  if (watch().is_sampling) watch().products_at_waits.push_back(watch().products);
  return simulators(cudaEventSynchronize, "cudaEventSynchronize")(event);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  // Those that follow the last sample of a test are the case's end.
  if (watch().is_sampling && watch().products_at_waits.size() < 8) ++watch().stream_waits;
  return simulators(cudaStreamSynchronize, "cudaStreamSynchronize")(stream);
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (watch().drops_digests && watch().products == 6 && bytes == 8) return cudaSuccess;
  return simulators(cudaMemcpyAsync, "cudaMemcpyAsync")(target, source, bytes, kind, stream);
}

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class RunAhead : public testing::Test {
 protected:
  RunAhead() {
    watch() = {};
    supervisor.start_together = [] { watch().is_sampling = true; };
  }

  Record run(const std::string& words) {
    return measure(assignment_of(words + " warmup=0 iterations=8", gpu), *device, supervisor);
  }

  /// Sets one element of an fp32 output to NaN.
  static void spoil(std::byte* output, std::size_t element, cudaStream_t stream) {
    cudaMemsetAsync(output + (4 * element), 0xff, 4, stream);
  }

  const std::string one_launch = "burn dtype=fp32 m=32 n=32 k=32 size=64";
  const std::string short_launches = "gemm m=16 n=16 k=16";
  DeviceInfo gpu = load_backend("cuda").discover().gpus.at(0);
  std::unique_ptr<Device> device = load_backend("cuda").open(gpu);
  SupervisorConnection supervisor = silent_supervisor();
};

TEST_F(RunAhead, TheNextSamplesAreEnqueuedBeforeTheHostWaitsForOne) {
  const Record record = run(one_launch);
  EXPECT_EQ(record.outcome, Outcome::passed) << record.reason;
  EXPECT_THAT(watch().products_at_waits, ElementsAre(4, 5, 6, 7, 8, 8, 8, 8));
  EXPECT_EQ(watch().stream_waits, 0U);
  EXPECT_EQ(record.check.launches_checked, 8U);
  EXPECT_EQ(record.details.count("samples_in_flight"), 4U);
  EXPECT_EQ(record.details.text("launched_as"), "plain launches");
}

TEST_F(RunAhead, ASamplesTimeIsThatOfItsLaunchesAlone) {
  for (const std::string& words : {std::string("gemm m=64 n=64 k=64"), short_launches}) {
    const Summary rate = run(words).rate()->summary;
    // The simulator's modelled speed. Its digests and copies take longer than these products.
    EXPECT_NEAR(rate.min, 0.1, 1e-6);
    EXPECT_NEAR(rate.max, 0.1, 1e-6);
  }
}

TEST_F(RunAhead, AWrongSampleIsNamedWithItsElementsThoughLaterOnesHaveOverwrittenIt) {
  // In the second block, which is a part of one. The next sample is wrong elsewhere in it.
  constexpr std::size_t element = (digest_block_bytes / 4) + 7;
  watch().after_product = [](std::byte* output, cudaStream_t stream) {
    if (watch().products == 3) spoil(output, element, stream);
    if (watch().products == 4) spoil(output, element + 1, stream);
  };
  const Record record = run("burn dtype=fp32 m=260 n=256 k=2 size=64");
  EXPECT_EQ(record.outcome, Outcome::wrong);
  EXPECT_THAT(record.reason,
              AllOf(HasSubstr("sample 3 differs from the verified result in 1 of 2 blocks (block "
                              "1); flipped: element 65543 bits 0x"),
                    Not(HasSubstr("65544"))));
  EXPECT_EQ(record.samples, 2U);
  EXPECT_TRUE(record.metrics.empty());
}

TEST_F(RunAhead, ASampleStillInFlightWhenTheCaseHasEnoughIsChecked) {
  message::Assign assignment = assignment_of(one_launch, gpu);
  // Stable as soon as there is an interval, which is after six.
  assignment.planned.stop = {
      .warmup_samples = 0, .min_samples = 6, .min_time = {}, .max_time = Seconds(1000)};
  EXPECT_EQ(measure(assignment, *device, supervisor).samples, 9U);
  watch() = {};
  watch().after_product = [](std::byte* output, cudaStream_t stream) {
    if (watch().products == 9) spoil(output, 0, stream);
  };
  EXPECT_THAT(measure(assignment, *device, supervisor).reason, HasSubstr("sample 9 differs"));
}

TEST_F(RunAhead, DigestsThatNeverArriveDoNotPassAsAnEarlierSamples) {
  watch().drops_digests = true;
  EXPECT_THAT(run(one_launch).reason, HasSubstr("sample 6 differs"));
}

TEST_F(RunAhead, NoSampleThatWasBegunBeforeASuspensionCounts) {
  supervisor.was_suspended = [] { return watch().products_at_waits.size() == 2; };
  EXPECT_EQ(run(one_launch).samples, 8U);
  EXPECT_EQ(watch().products, 12U);
}

TEST_F(RunAhead, AJobThatChecksOnTheHostTakesOneSampleAtATime) {
  const Record record = run("memtest size=4KiB");
  EXPECT_EQ(record.outcome, Outcome::passed) << record.reason;
  EXPECT_EQ(record.details.count("samples_in_flight"), 1U);
}

TEST_F(RunAhead, ShortLaunchesAreReplayedFromAGraph) {
  EXPECT_EQ(run(short_launches).details.text("launched_as"), "graph");
  EXPECT_EQ(watch().graphs, 8U);
  EXPECT_EQ(watch().products, 0U);
  for (const char* words : {"heat grid_size=8", "memory pattern=unit size=256"}) {
    const Record record = run(words);
    EXPECT_EQ(record.outcome, Outcome::passed) << record.reason;
    EXPECT_EQ(record.details.text("launched_as"), "graph") << words;
  }
}

TEST_F(RunAhead, AWrongSampleFromAGraphIsCaught) {
  std::vector<std::byte*> outputs;
  watch().after_product = [&](std::byte* written, cudaStream_t) {
    if (watch().is_capturing) outputs.push_back(written);
  };
  // What the second of its launches wrote.
  watch().after_graph = [&](cudaStream_t stream) {
    if (watch().graphs == 5) spoil(outputs.at(1), 9, stream);
  };
  EXPECT_THAT(run(short_launches).reason, ContainsRegex("sample 5 differs.*element 9 bits"));
  EXPECT_EQ(std::set(outputs.begin(), outputs.end()).size(), outputs.size());
}

TEST_F(RunAhead, EveryLibrarysShortLaunchesHaveOutputsOfTheirOwn) {
  // Arrays that fit in the cache must stay there, so only each sample's last launch shows.
  EXPECT_EQ(run("fill size=64").check.launches_checked, 8U);
  gpu.cache = {8};
  for (const char* words :
       {"gemm m=16 n=16 k=16", "conv batch=1 in_channels=2 out_channels=2 height=4 width=4",
        "fft batch=1 nx=2 ny=2 nz=4", "spmm m=4 n=4 k=4", "atomics updates=8 contention_range=4",
        "fill size=64", "memory size=64", "screen-gemm m=16 n=16 k=16 duration=50ms"}) {
    const Record record = run(words);
    EXPECT_EQ(record.outcome, Outcome::passed) << words << ": " << record.reason;
    EXPECT_EQ(record.details.text("launched_as"), "graph") << words;
    EXPECT_EQ(record.check.launches_checked, record.check.launches_run) << words;
  }
  // A solver's short steps share two arrays.
  EXPECT_EQ(run("heat grid_size=8").check.launches_checked, 8U);
}

TEST_F(RunAhead, ALongLaunchInTheMiddleOfASampleIsNamed) {
  watch().after_product = [](std::byte* output, cudaStream_t stream) {
    if (watch().products == 2) spoil(output, 9, stream);
  };
  EXPECT_THAT(run("gemm m=32 n=32 k=32").reason,
              ContainsRegex("launch 2 of sample 1 differs.*element 9 bits"));
}

TEST_F(RunAhead, AGraphThatDoesNothingIsWrong) {
  watch().in_capture = [] { return CUBLAS_STATUS_SUCCESS; };
  EXPECT_THAT(run(short_launches).reason, HasSubstr("the graph's first sample differs"));
}

TEST_F(RunAhead, ALibraryThatRefusesOrSpoilsACaptureGetsPlainLaunches) {
  const auto refuses = [] { return CUBLAS_STATUS_NOT_SUPPORTED; };
  const auto allocates = [] {
    void* address = nullptr;
    cudaMalloc(&address, 1);
    return CUBLAS_STATUS_SUCCESS;
  };
  for (const auto misbehave : {+refuses, +allocates}) {
    watch() = {};
    watch().in_capture = misbehave;
    const Record record = run(short_launches);
    EXPECT_EQ(record.outcome, Outcome::passed) << record.reason;
    EXPECT_EQ(record.details.text("launched_as"), "plain launches");
    EXPECT_THAT(record.details.text("graph_refused"), HasSubstr("cudaErrorStreamCapture"));
    EXPECT_EQ(watch().products, record.check.launches_run);
  }
}

/// The simulator's own rules, without the plugin.
class Capture : public testing::Test {
 protected:
  Capture() {
    watch() = {};
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    cudaMalloc(&memory, 1);
  }
  void TearDown() override {
    cudaFree(memory);
    cudaEventDestroy(event);
    cudaStreamDestroy(stream);
  }

  int stored() {
    unsigned char value = 0;
    cudaMemcpyAsync(&value, memory, 1, cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    return value;
  }

  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  void* memory = nullptr;
  cudaGraph_t graph = nullptr;
};

TEST_F(Capture, RunsNothingUntilItsGraphIsLaunched) {
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(memory, 7, 1, stream);
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  cudaGraphExec_t executable = nullptr;
  cudaGraphInstantiateWithFlags(&executable, graph, 0);
  cudaGraphDestroy(graph);
  EXPECT_EQ(stored(), 0xff);
  cudaGraphLaunch(executable, stream);
  cudaGraphExecDestroy(executable);
  EXPECT_EQ(stored(), 7);
}

TEST_F(Capture, IsInvalidatedByEachProhibitedCallUntilItIsEnded) {
  void* more = nullptr;
  const std::vector<std::function<cudaError_t()>> prohibited{
      [&] { return cudaStreamSynchronize(stream); },
      [] { return cudaDeviceSynchronize(); },
      [&] { return cudaMalloc(&more, 1); },
      [&] { return cudaFree(memory); },
      [&] { return cudaHostAlloc(&more, 1, cudaHostAllocDefault); },
      [&] {
        cudaEventRecord(event, stream);
        return cudaEventSynchronize(event);
      }};
  for (const auto& call : prohibited) {
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), cudaSuccess);
    EXPECT_NE(call(), cudaSuccess);
    EXPECT_EQ(cudaMemsetAsync(memory, 7, 1, stream), cudaErrorStreamCaptureInvalidated);
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
    EXPECT_EQ(graph, nullptr);
    EXPECT_EQ(stored(), 0xff);
  }
}

TEST_F(Capture, IsBegunOnceOnARealStreamAndEndedByItsOwnThread) {
  EXPECT_NE(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal), cudaSuccess);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  EXPECT_NE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  std::thread([&] {
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureWrongThread);
  }).join();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphDestroy(graph);
}

TEST_F(Capture, WaitingForAnEventRunsNothingThatFollowsIt) {
  unsigned char value = 0;
  cudaEventRecord(event, stream);
  cudaMemcpyAsync(&value, memory, 1, cudaMemcpyDeviceToHost, stream);
  cudaEventSynchronize(event);
  EXPECT_EQ(value, 0);
  cudaStreamSynchronize(stream);
  EXPECT_EQ(value, 0xff);
}

}  // namespace
}  // namespace hotsoak::test
