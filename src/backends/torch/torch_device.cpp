#include "backends/torch/torch_device.hpp"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/Event.h>
#include <fmt/format.h>
#include <torch/headeronly/version.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "backends/torch/discovery.hpp"
#include "backends/torch/host_allocator.hpp"
#include "base/text.hpp"
#include "device/backend.hpp"
#include "device/plugin.hpp"
#include "model/case_error.hpp"
#include "model/device_id.hpp"
#include "platform/limits.hpp"
#include "platform/machine.hpp"

namespace hotsoak::aten {
namespace {

/// Beyond what any processor can address, so that no host memory is there and a stray read faults.
constexpr std::uintptr_t first_address = std::uintptr_t{1} << 62U;

std::string library_name() {
  const char* kind = at::Context::hasCUDART() ? "CUDA" : "CPU";
  if (at::hasMPS()) kind = "MPS";
  return fmt::format("LibTorch {} ({} build)", TORCH_VERSION,
                     Runtime("hip").is_loaded() ? "ROCm" : kind);
}

/// LibTorch keeps no binary interface from one release to the next.
void require_same_release() {
  const std::string settings = at::show_config();
  constexpr std::string_view key = "TORCH_VERSION=";
  const std::size_t place = settings.find(key);
  if (place == std::string::npos) return;
  const std::string loaded = split(settings.substr(place + key.size()), ',').front();
  if (!loaded.starts_with(fmt::format("{}.{}.", TORCH_VERSION_MAJOR, TORCH_VERSION_MINOR)))
    throw Unavailable(fmt::format("hotsoak was built with LibTorch {} and found {}; build it again",
                                  TORCH_VERSION, loaded));
}

/// Runs `work`. A library's error may be caused by a GPU fault, so after an error this waits for
/// the GPU, which reports the real cause.
template <class Work>
auto diagnosed(const TorchDevice& device, const Work& work) {
  try {
    return translated(work);
  } catch (const std::exception&) {
    if (device.place().is_cuda()) device.runtime().call("DeviceSynchronize");
    throw;
  }
}

template <auto PrepareOne, class Problem>
Kernel prepare_translated(TorchDevice& device, const Problem& problem) {
  Kernel kernel = diagnosed(device, [&] { return PrepareOne(device, problem); });
  for (std::function<void()>* call : {&kernel.launch, &kernel.write_back}) {
    if (*call) *call = [&device, work = std::move(*call)] { diagnosed(device, work); };
  }
  kernel.implementation =
      library_name() + (kernel.implementation.empty() ? "" : ", ") + kernel.implementation;
  return kernel;
}

template <class Problem>
Problem problem_of(Kernel (*)(TorchDevice&, const Problem&));

template <auto PrepareOne>
constexpr auto handler = prepare_translated<PrepareOne, decltype(problem_of(PrepareOne))>;

Tensor host_bytes(const std::byte* address, std::size_t count) {
  return at::from_blob(const_cast<std::byte*>(address), {extent(count)}, at::kByte);
}

}  // namespace

at::ScalarType scalar_type_of(DType type) {
  constexpr std::array<at::ScalarType, dtype_traits.size()> types{
      at::kDouble,        at::kFloat,        at::kFloat,         at::kHalf, at::kBFloat16,
      at::kFloat8_e4m3fn, at::kComplexFloat, at::kComplexDouble, at::kChar, at::kFloat4_e2m1fn_x2,
      at::kInt,           at::kLong};
  return types.at(static_cast<std::size_t>(type));
}

Fields widening_of(DType type) {
  return is_half(type) ? Fields{{"computed_in", "fp32"}} : Fields{};
}

at::Device place_of(const DeviceInfo& info) {
  if (!info.is_gpu()) return at::kCPU;
  if (info.id().kind == DeviceKind::mps) return {at::kMPS, 0};
  const bool is_amd = info.id().kind == DeviceKind::rocm;
  // A ROCm build goes by CUDA's name.
  if (!at::hasCUDA() || is_amd != Runtime("hip").is_loaded()) {
    throw CaseError(Outcome::unsupported,
                    fmt::format("{} cannot drive {}; name a {} build of PyTorch in HOTSOAK_TORCH",
                                library_name(), info.name, is_amd ? "ROCm" : "CUDA"));
  }
  return {at::kCUDA, static_cast<at::DeviceIndex>(ordinal_of(info))};
}

void use_arithmetic(DType type, bool must_repeat) {
  at::Context& context = at::globalContext();
  context.setAllowTF32CuBLAS(type == DType::tf32);
  context.setAllowTF32CuDNN(type == DType::tf32);
  // Asking for tf32 in cuBLAS would otherwise allow it on a CPU too.
  context.setFloat32Precision(at::Float32Backend::MKLDNN, at::Float32Op::ALL,
                              at::Float32Precision::IEEE);
  context.setAllowFP16ReductionCuBLAS(false);
  context.setAllowBF16ReductionCuBLAS(false);
  // To MIOpen this means a search of every kernel, which takes minutes for one shape.
  const bool is_amd = Runtime("hip").is_loaded();
  context.setBenchmarkCuDNN(!is_amd);
  context.setDeterministicCuDNN(must_repeat);
  // This is what keeps rocBLAS from atomic sums. It would also slow ATen's own indexed additions.
  context.setDeterministicAlgorithms(must_repeat && is_amd, true);
  context.setDeterministicFillUninitializedMemory(false);
}

TorchDevice::TorchDevice(const DeviceInfo& info)
    : place_(place_of(info)),
      runtime_(info.id().kind == DeviceKind::rocm ? "hip" : "cuda"),
      shares_host_memory_(!place_.is_cuda() || info.identity.flag("shares_host_memory")),
      mps_(place_.is_mps() ? std::make_unique<MpsGpu>(info) : nullptr),
      buffers_(std::make_shared<std::map<std::uintptr_t, Tensor>>()),
      // So that a GPU's buffers share no address with those of the CPU that it is checked against.
      next_address_(place_.is_cpu() ? first_address : first_address + (first_address / 2)) {
  host_allocator::install();
  at::set_num_threads(static_cast<int>(std::max<std::size_t>(info.cpus.size(), 1)));
  if (!place_.is_cpu()) at::globalContext().lazyInitDevice(place_.type());
  if (place_.is_cuda()) at::accelerator::setDeviceIndex(place_.index());
  // cuDNN dropped the GPUs before sm_75 in 9.11.
  const std::string capability = info.identity.text_or_empty("compute_capability");
  if (place_.is_cuda() && !capability.empty() && parse_real(capability) < 7.5 &&
      at::Context::hasCuDNN() && at::Context::versionCuDNN() >= 91100)
    at::globalContext().setUserEnabledCuDNN(false);
  paths_ = make_paths(*this);
  handle(*this, handler<prepare_fill>);
  handle(*this, handler<prepare_permutation>);
  handle(*this, handler<prepare_bins>);
  handle(*this, handler<prepare_digest>);
  handle(*this, handler<prepare_march>);
  handle(*this, handler<prepare_gemm>);
  handle(*this, handler<prepare_attention>);
  handle(*this, handler<prepare_conv>);
  handle(*this, handler<prepare_fft>);
  handle(*this, handler<prepare_spmm>);
  handle(*this, handler<prepare_stencil>);
  handle(*this, handler<prepare_wave_step>);
  handle(*this, handler<prepare_update>);
  handle(*this, handler<prepare_scatter>);
  handle(*this, handler<prepare_copy>);
  handle(*this, handler<prepare_triad>);
  handle(*this, handler<prepare_histogram>);
  handle(*this, handler<prepare_engine_copy>);
  handle(*this, handler<prepare_inference>);
  handle(*this, handler<prepare_training>);
  handle(*this, handler<prepare_generation>);
  handle(*this, handler<prepare_rescoring>);
}

Bytes TorchDevice::free_memory() {
  host_allocator::trim();
  Bytes free = Bytes::from(HUGE_VAL);
  if (place_.is_cuda()) {
    translated([] { at::accelerator::emptyCache(); });
    std::size_t own = 0;
    std::size_t total = 0;
    runtime_.call("MemGetInfo", &own, &total);
    free = {own};
  }
  if (mps_) free = MpsGpu::free_memory();
  const auto budget = shares_host_memory_ ? memory_budget(SystemFiles()) : std::nullopt;
  return budget ? std::min(free, budget->free) : free;
}

Buffer TorchDevice::allocate(Bytes size) {
  if (mps_) mps_->require_size(size);
  // Check first: Linux would grant the allocation, and kill this process when it touches the pages.
  if (shares_host_memory_ && size >= mebibytes(64)) require_memory(size, free_memory());
  return adopt(translated([&] {
    return at::empty({extent(size.count)}, at::TensorOptions(place_).dtype(at::kByte)).zero_();
  }));
}

Buffer TorchDevice::adopt(Tensor bytes) {
  const std::uintptr_t address = next_address_;
  constexpr std::size_t page = 4096;
  next_address_ += ((bytes.nbytes() / page) + 1) * page;
  buffers_->emplace(address, std::move(bytes));
  return {std::bit_cast<std::byte*>(address),
          [buffers = buffers_, address](std::byte*) { buffers->erase(address); }};
}

Tensor TorchDevice::bytes_of(View view) const {
  const auto address = std::bit_cast<std::uintptr_t>(view.address);
  if (address < first_address) return host_bytes(view.address, view.bytes());
  const auto& [start, bytes] = *std::prev(buffers_->upper_bound(address));
  return bytes.narrow(0, extent(address - start), extent(view.bytes()));
}

Tensor TorchDevice::tensor(View view) const {
  if (mps_) mps_->require_type(view.type);
  return bytes_of(view).view(scalar_type_of(view.type));
}

void TorchDevice::set_bytes(View target, std::byte value) {
  translated([&] { bytes_of(target).fill_(std::to_integer<int>(value)); });
}

void TorchDevice::upload(std::span<const std::byte> source, View target) {
  if (mps_) {
    translated([&] { mps_->upload(source, bytes_of(target)); });
    return;
  }
  translated([&] {
    bytes_of(target)
        .narrow(0, 0, extent(source.size()))
        .copy_(host_bytes(source.data(), source.size()));
  });
}

void TorchDevice::download(View source, std::span<std::byte> target) {
  if (mps_) {
    translated([&] { mps_->download(bytes_of(source), target); });
    return;
  }
  translated([&] {
    const Tensor bytes = bytes_of(source).narrow(0, 0, extent(target.size()));
    // ATen would start a team of threads for each thread that downloads.
    if (bytes.is_cpu()) std::memcpy(target.data(), bytes.const_data_ptr(), target.size());
    if (!bytes.is_cpu()) host_bytes(target.data(), target.size()).copy_(bytes);
  });
}

void TorchDevice::wait() const {
  if (!place_.is_cpu()) translated([&] { at::accelerator::synchronizeDevice(place_.index()); });
}

void TorchDevice::outside_timer(std::function<void()> copy) {
  if (after_timer_) {
    after_timer_ = std::move(copy);
  } else {
    copy();
  }
}

Seconds TorchDevice::time(const std::function<void()>& enqueue) {
  if (!place_.is_cuda()) {
    wait();
    const Stopwatch stopwatch;
    enqueue();
    wait();
    return stopwatch.elapsed();
  }
  return translated([&] {
    const c10::Stream stream = at::accelerator::getCurrentStream(place_.index());
    c10::Event start(place_.type(), c10::EventFlag::BACKEND_DEFAULT);
    c10::Event stop(place_.type(), c10::EventFlag::BACKEND_DEFAULT);
    after_timer_ = [] {};
    const std::shared_ptr<void> at_end(nullptr, [this](void*) { after_timer_ = nullptr; });
    start.record(stream);
    enqueue();
    stop.record(stream);
    after_timer_();
    stop.synchronize();
    return Seconds(start.elapsedTime(stop) / 1000);
  });
}

std::optional<Bytes> TorchDevice::take_peak_memory() {
  if (place_.is_cpu()) return host_allocator::take_peak();
  if (!place_.is_cuda()) return std::nullopt;
  return translated([&] {
    const std::int64_t peak =
        at::accelerator::getDeviceStats(place_.index()).allocated_bytes[0].peak;
    at::accelerator::resetPeakStats(place_.index());
    return Bytes{static_cast<std::uint64_t>(peak)};
  });
}

namespace {

std::unique_ptr<Device> open(const DeviceInfo& info) {
  require_same_release();
  return translated([&] { return std::make_unique<TorchDevice>(info); });
}

DriverReport discover_gpus() {
  if (apple_chip()) return discover_apple_gpu();
  return discover_amd_gpus();
}

constexpr Backend backend{.open = open,
                          .discover = discover_gpus,
                          .can_drive_gpu = [] { return at::hasCUDA() || at::hasMPS(); },
                          .require_release = require_same_release};

}  // namespace
}  // namespace hotsoak::aten

HOTSOAK_PLUGIN(hotsoak::aten::backend)
