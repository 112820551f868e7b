#pragma once

#include <nvml.h>

#include <array>
#include <optional>
#include <string>

#include "model/plan.hpp"
#include "platform/shared_library.hpp"

/// Looks up that function in the driver's library, with the header's signature. If the driver is
/// too old to have it, the call returns NVML_ERROR_FUNCTION_NOT_FOUND.
#define NVML(name) ::hotsoak::nvml::function<decltype(name)>(#name)

namespace hotsoak::nvml {

struct Start {
  SharedLibrary library;
  nvmlReturn_t status = NVML_SUCCESS;
  std::string problem{};
};

/// Loads and initialises NVML, once.
const Start& started();

/// The same. Throws Unavailable if it did not start.
const SharedLibrary& library();

template <class Function>
auto function(const char* name) {
  return [found = library().find<Function>(name)](auto... arguments) {
    return found == nullptr ? NVML_ERROR_FUNCTION_NOT_FOUND : found(arguments...);
  };
}

/// What `query(arguments..., &value)` gives, if it succeeds.
template <class Value>
std::optional<Value> ask(auto query, auto... arguments) {
  Value value{};
  return query(arguments..., &value) == NVML_SUCCESS ? std::optional(value) : std::nullopt;
}

/// The same for a call that fills a buffer with text.
std::optional<std::string> ask_text(auto query, auto... arguments) {
  std::array<char, 128> text{};
  return query(arguments..., text.data(), unsigned{text.size()}) == NVML_SUCCESS
             ? std::optional<std::string>(text.data())
             : std::nullopt;
}

/// `0000:3b:00.0`.
std::string address_of(const nvmlPciInfo_t& pci);

struct Handles {
  /// The physical GPU, which has the sensors.
  nvmlDevice_t gpu = nullptr;
  /// The MIG instance if the device is one, and otherwise the GPU again.
  nvmlDevice_t own = nullptr;
  bool lost = false;
  /// True even if the instance could not be found.
  bool mig = false;
};

/// By UUID, since NVML numbers GPUs differently from CUDA. Throws Unavailable.
Handles handles_of(const DeviceInfo& device);

/// Reads an NVML_FI_ field. For a field of an NVLink, `scope` is the link's number.
std::optional<double> read_field(nvmlDevice_t gpu, unsigned id, unsigned scope = 0);

/// Whether the driver itself says that the GPU needs a reset or the node a reboot.
std::optional<bool> needs_reset(nvmlDevice_t gpu);

/// By default since the driver started the GPU.
std::optional<double> ecc_errors(nvmlDevice_t gpu, nvmlMemoryErrorType_t kind,
                                 nvmlEccCounterType_t since = NVML_VOLATILE_ECC);

bool has_mig_on(nvmlDevice_t gpu);

/// The number of the MIG instance, as Xids give it.
std::optional<unsigned> instance_of(Handles handles);

struct Fabric {
  /// `up`, `waiting` or `failed`.
  const char* state = "up";
  /// Empty for a fabric within one node.
  std::string clique{};
  std::vector<const char*> problems{};
};

/// Nothing if the GPU has no NVLink fabric.
std::optional<Fabric> fabric_of(nvmlDevice_t gpu);

struct RemappedRows {
  unsigned corrected = 0, uncorrected = 0, pending = 0, failed = 0;
};

std::optional<RemappedRows> remapped_rows(nvmlDevice_t gpu);

struct LinkStates {
  std::vector<unsigned> up, down;
};

LinkStates nvlink_states(nvmlDevice_t gpu);
/// The links to a Grace CPU.
LinkStates c2c_states(nvmlDevice_t gpu);

}  // namespace hotsoak::nvml
