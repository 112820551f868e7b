#include <ATen/ops/from_blob.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <future>

#include "backends/torch/torch_device.hpp"
#include "device/communicator.hpp"
#include "model/case_error.hpp"

namespace hotsoak::aten {
namespace {

using Lanes = std::array<std::function<void()>, 2>;

/// For a device whose memory is the host's.
class HostPaths : public Paths {
 public:
  explicit HostPaths(TorchDevice& device) : device_(&device) {}

  Buffer pin(std::span<std::byte> host) override { return {Buffer(), host.data()}; }

  SharedMemory share(Sharing /*sharing*/, Bytes /*size*/, int /*numa_node*/,
                     Communicator& /*team*/) override {
    throw CaseError(Outcome::unsupported, "that transport needs GPUs");
  }

  void overlap(const Lanes& lanes) override {
    const Stopwatch clock;
    const auto run = [&](std::size_t lane) {
      times_.at(lane).low = clock.elapsed().count();
      lanes.at(lane)();
      times_.at(lane).high = clock.elapsed().count();
    };
    auto second = std::async(std::launch::async, run, 1);
    run(0);
    second.get();
  }

  std::array<Interval, 2> overlap_times() override { return times_; }
  void wait() override { device_->wait(); }

 private:
  TorchDevice* device_;
  std::array<Interval, 2> times_{};
};

class GpuPaths : public Paths {
 public:
  explicit GpuPaths(TorchDevice& device) : device_(&device), driver_(at::kCUDA) {}

  Buffer pin(std::span<std::byte> host) override {
    device_->runtime().call("HostRegister", static_cast<void*>(host.data()), host.size(), 0U);
    return {host.data(), releasing("HostUnregister")};
  }

  SharedMemory share(Sharing sharing, Bytes size, int /*numa_node*/, Communicator& team) override {
    if (sharing != Sharing::peer)
      throw CaseError(Outcome::unsupported, "that transport needs the native back end");
    const Runtime& runtime = device_->runtime();
    // From the runtime itself, since only the start of an allocation can be shared.
    void* own = nullptr;
    runtime.call("Malloc", &own, std::size_t{size.count});
    SharedMemory shared{.own = adopt(own, size, "Free"), .far = {}, .path = "peer access"};
    struct Handle {
      std::array<char, 64> bytes;
    } handle{};
    if (!team.leads()) runtime.call("IpcGetMemHandle", &handle, own);
    handle = team.broadcast_value(1, handle);
    if (!team.leads()) return shared;
    constexpr unsigned enable_peer_access = 1;
    void* far = nullptr;
    runtime.call("IpcOpenMemHandle", &far, handle, enable_peer_access);
    shared.far = adopt(far, size, "IpcCloseMemHandle");
    return shared;
  }

  void overlap(const Lanes& lanes) override {
    translated([&] {
      const c10::Stream own = driver_.getStream(device_->place());
      fork_.record(own);
      for (std::size_t i = 0; i < lanes.size(); ++i) {
        Lane& lane = lanes_.at(i);
        if (!lane.stream) lane.stream = driver_.getStreamFromGlobalPool(device_->place());
        const c10::Stream stream = lane.stream.value_or(own);
        const c10::StreamGuard on_lane(stream);
        fork_.block(stream);
        lane.start.record(stream);
        lanes.at(i)();
        lane.stop.record(stream);
        lane.stop.block(own);
      }
    });
  }

  std::array<Interval, 2> overlap_times() override {
    const auto time_of = [&](const Lane& lane) {
      return Interval{.low = fork_.elapsedTime(lane.start) / 1000,
                      .high = fork_.elapsedTime(lane.stop) / 1000};
    };
    return translated([&] { return std::array{time_of(lanes_[0]), time_of(lanes_[1])}; });
  }

  void wait() override { device_->wait(); }

 private:
  struct Lane {
    std::optional<c10::Stream> stream;
    c10::Event start{at::kCUDA, c10::EventFlag::BACKEND_DEFAULT};
    c10::Event stop{at::kCUDA, c10::EventFlag::BACKEND_DEFAULT};
  };

  /// A deleter that waits for any work that still uses the memory.
  [[nodiscard]] std::function<void(void*)> releasing(const char* call) const {
    return [runtime = device_->runtime(), call](void* address) {
      static_cast<void>(runtime.attempt("DeviceSynchronize"));
      static_cast<void>(runtime.attempt(call, address));
    };
  }

  [[nodiscard]] Buffer adopt(void* address, Bytes size, const char* release) const {
    const at::Device place = device_->place();
    return device_->adopt(translated([&] {
      return at::from_blob(address, {extent(size.count)}, releasing(release),
                           at::TensorOptions(place).dtype(at::kByte), place);
    }));
  }

  TorchDevice* device_;
  c10::impl::VirtualGuardImpl driver_;
  c10::Event fork_{at::kCUDA, c10::EventFlag::BACKEND_DEFAULT};
  std::array<Lane, 2> lanes_;
};

}  // namespace

std::unique_ptr<Paths> make_paths(TorchDevice& device) {
  if (device.place().is_cuda()) return std::make_unique<GpuPaths>(device);
  return std::make_unique<HostPaths>(device);
}

Kernel prepare_engine_copy(TorchDevice& device, const problem::EngineCopy& copy) {
  return {.launch = [in = device.bytes_of(copy.in), out = device.bytes_of(copy.out)] {
    out.copy_(in, /*non_blocking=*/true);
  }};
}

}  // namespace hotsoak::aten
