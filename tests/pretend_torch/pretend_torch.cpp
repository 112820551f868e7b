// LibTorch for a simulated GPU, which its CUDA build cannot drive. The real back end computes on
// the CPU, and its gradients are summed by the real NCCL code on the simulated GPU.
//
// With PRETEND_FLIP=HOST/GPU, that GPU's sixth step gets a flipped bit in its gradient.

#include <cuda_runtime_api.h>

#include "backends/torch/all_reduce.hpp"
#include "device/backend.hpp"
#include "device/network.hpp"
#include "device/plugin.hpp"
#include "platform/environment.hpp"
#include "platform/launcher.hpp"
#include "support/forwarding_device.hpp"

namespace hotsoak::test {
namespace {

void require(cudaError_t status) {
  if (status != cudaSuccess) throw CaseError(Outcome::unhealthy, cudaGetErrorString(status));
}

/// Stands in for MPI, of which the back end uses only the sums.
class SumsOnGpu : public Ranks {
 public:
  SumsOnGpu(const DeviceInfo& gpu, Communicator& team) {
    require(cudaSetDevice(std::stoi(gpu.name.substr(gpu.name.find(':') + 1))));
    cudaStream_t made = nullptr;
    require(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
    stream_ = {made, cudaStreamDestroy};
    nccl_ = aten::all_reduce_by_nccl(aten::Runtime("cuda"), made, "NCCL", team);
  }

  void start_sum(View in, View out) override {
    if (sums_.empty()) nccl_->begin_step();
    const Sum& sum = sums_.emplace_back(allocate(in.bytes()), allocate(in.bytes()), out);
    copy(sum.in.get(), in.address, in.bytes(), cudaMemcpyHostToDevice);
    nccl_->start({sum.in.get(), in.count}, {sum.out.get(), in.count});
    is_finishing_ = false;
  }

  /// The first call after a start is the one that does not wait.
  bool advance_sums() override {
    if (!std::exchange(is_finishing_, true)) return false;
    nccl_->finish();
    for (const Sum& sum : sums_)
      copy(sum.on_host.address, sum.out.get(), sum.on_host.bytes(), cudaMemcpyDeviceToHost);
    nccl_->end_step();
    if (!(nccl_->times().waiting >= Seconds{})) throw std::logic_error("a time is negative");
    sums_.clear();
    return true;
  }

  [[nodiscard]] std::string library() const override { return nccl_->library(); }
  [[nodiscard]] std::size_t rank() const override { throw unused(); }
  [[nodiscard]] std::size_t size() const override { throw unused(); }
  [[nodiscard]] std::size_t hosts() const override { throw unused(); }
  [[nodiscard]] std::string name_of(std::size_t /*rank*/) const override { throw unused(); }
  void send(std::size_t /*to*/, const std::string& /*text*/) override { throw unused(); }
  std::optional<std::string> try_receive(std::size_t /*from*/) override { throw unused(); }
  std::unique_ptr<Endpoint> endpoint() override { throw unused(); }
  std::shared_ptr<Window> expose(std::span<std::byte> /*own*/) override { throw unused(); }
  void collective(CollectiveKind /*kind*/, View /*in*/, View /*out*/) override { throw unused(); }
  void leave() override { throw unused(); }

 private:
  struct Sum {
    Buffer in, out;
    View on_host;
  };

  static std::logic_error unused() { return std::logic_error("the back end needs only sums"); }

  static Buffer allocate(std::size_t bytes) {
    void* address = nullptr;
    require(cudaMalloc(&address, bytes));
    return {static_cast<std::byte*>(address), cudaFree};
  }

  void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) const {
    require(cudaMemcpyAsync(to, from, bytes, kind, stream_.get()));
  }

  std::shared_ptr<CUstream_st> stream_;
  std::unique_ptr<aten::AllReduce> nccl_;
  std::vector<Sum> sums_;
  bool is_finishing_ = false;
};

const Backend& real_backend() {
  return *static_cast<const Backend*>(load_plugin_file(HOTSOAK_REAL_TORCH));
}

class PretendGpu : public ForwardingDevice {
 public:
  explicit PretendGpu(const DeviceInfo& info)
      : ForwardingDevice(real_backend().open({.name = "cpu", .cpus = {info.cpus.front()}})),
        info_(info) {
    [this]<class... Problems>(std::variant<Problems...>*) {
      (handle(*this, prepare_on_cpu<Problems>), ...);
    }(static_cast<problem::Problem*>(nullptr));
    handle(*this, prepare_training);
  }

 private:
  /// What a kernel of data-parallel training points to.
  struct Team {
    Team(const DeviceInfo& gpu, const Training& given)
        : real(*given.data_parallel->team),
          sums(gpu, real),
          data_parallel(*given.data_parallel),
          rule(given) {
      real.set_ranks(sums);
      data_parallel.team = &real;
      rule.data_parallel = &data_parallel;
    }

    Communicator real;
    SumsOnGpu sums;
    DataParallel data_parallel;
    Training rule;
  };

  template <class Problem>
  static Kernel prepare_on_cpu(PretendGpu& self, const Problem& given) {
    return self.cpu().prepare(given);
  }

  static Kernel prepare_training(PretendGpu& self, const problem::TrainStep& given) {
    if (given.training->data_parallel == nullptr) return self.cpu().prepare(given);
    const auto team = std::make_shared<Team>(self.info_, *given.training);
    if (environment_variable("PRETEND_FLIP") == node_name() + '/' + self.info_.name) {
      team->data_parallel.before_last_sum = [&self, steps = 0](View bucket) mutable {
        std::array<std::byte, sizeof(float)> bytes{};
        self.download(bucket.slice(0, 1), bytes);
        if (++steps == 6) bytes[0] ^= std::byte{1};
        self.upload(bytes, bucket.slice(0, 1));
      };
    }
    problem::TrainStep step = given;
    step.training = &team->rule;
    Kernel kernel = self.cpu().prepare(step);
    kernel.launch = [team, launch = kernel.launch] { launch(); };
    return kernel;
  }

  DeviceInfo info_;
};

constexpr Backend backend{.open = [](const DeviceInfo& info) -> std::unique_ptr<Device> {
  if (info.is_gpu()) return std::make_unique<PretendGpu>(info);
  return real_backend().open(info);
}};

}  // namespace
}  // namespace hotsoak::test

HOTSOAK_PLUGIN(hotsoak::test::backend)
