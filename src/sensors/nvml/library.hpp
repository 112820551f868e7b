#pragma once

#include <nvml.h>

#include <optional>
#include <string>

#include "model/plan.hpp"
#include "platform/shared_library.hpp"

/// Looks up that function in the driver's library, with the header's signature. If the driver is
/// too old to have it, the call returns NVML_ERROR_FUNCTION_NOT_FOUND.
#define NVML(name) ::hotsoak::nvml::function<decltype(name)>(#name)

namespace hotsoak::nvml {

/// Loads and initialises NVML, once. Throws Unavailable.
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

/// Since the driver started the GPU.
std::optional<double> ecc_errors(nvmlDevice_t gpu, nvmlMemoryErrorType_t kind);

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
