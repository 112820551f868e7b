#include "device/plugin.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "device/backend.hpp"
#include "device/cuda_toolkits.hpp"
#include "device/endpoint.hpp"
#include "model/port.hpp"
#include "platform/environment.hpp"
#include "platform/installation.hpp"

namespace hotsoak {
namespace {

std::filesystem::path plugin_path(std::string_view name, std::string_view toolkit = "") {
  return plugin_folder() / toolkit / fmt::format("{}.so", name);
}

bool is_built_for_toolkits(std::string_view name) {
  return std::ranges::any_of(cuda_toolkits(), [&](const std::string& toolkit) {
    return exists(plugin_path(name, toolkit));
  });
}

/// That of the CUDA back end which this process has loaded. Empty if it has loaded none.
std::string toolkit_in_use() {
  for (const std::string& toolkit : cuda_toolkits()) {
    if (dlopen(plugin_path("cuda", toolkit).c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr)
      return toolkit;
  }
  return "";
}

const void* load_for_a_toolkit(std::string_view name) {
  // A module shares its back end's streams, so the two must have one runtime.
  const std::string in_use = toolkit_in_use();
  std::string first_problem;
  for (const std::string& toolkit : in_use.empty() ? cuda_toolkits_to_try() : std::vector{in_use}) {
    try {
      return load_plugin_file(plugin_path(name, toolkit));
    } catch (const Unavailable& problem) {
      if (first_problem.empty())
        first_problem = fmt::format("with {}, {}", toolkit, problem.what());
    }
  }
  throw Unavailable(first_problem);
}

}  // namespace

std::filesystem::path plugin_folder() { return installed_folder("lib/hotsoak"); }

bool has_plugin(std::string_view name) {
  return exists(plugin_path(name)) || is_built_for_toolkits(name);
}

const void* load_plugin(std::string_view name) {
  if (!exists(plugin_path(name)) && is_built_for_toolkits(name)) return load_for_a_toolkit(name);
  try {
    return load_plugin_file(plugin_path(name));
  } catch (const Unavailable&) {
    // The wheel's launcher has looked for PyTorch, and knows better than the loader what is wrong.
    const auto problem = environment_variable("HOTSOAK_TORCH_PROBLEM");
    if (name == "torch" && problem) throw Unavailable(*problem);
    throw;
  }
}

const void* load_plugin_file(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path)) {
    throw Unavailable(fmt::format("this build has no {} plugin ({} is missing)",
                                  path.stem().string(), path.string()));
  }
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread
    const char* reason = dlerror();
    throw Unavailable(fmt::format("the {} plugin does not load: {}", path.stem().string(), reason));
  }
  const auto entry =
      reinterpret_cast<const void* (*)(const char*)>(dlsym(library, "hotsoak_plugin"));
  const void* offer = entry == nullptr ? nullptr : entry(build_id);
  if (offer == nullptr) {
    throw Unavailable(fmt::format("{} is from another build of hotsoak; install both parts again",
                                  path.string()));
  }
  return offer;
}

std::unique_ptr<Endpoint> open_endpoint(const std::string& port, DeviceKind memory) {
  // UCX reads these as it loads. TCP needs neither its drivers nor its hooks, which are slow to
  // start.
  for (const auto& [name, value] :
       {std::pair{"UCX_MODULES", "^cuda,rocm,ib,rdmacm"}, {"UCX_MEM_EVENTS", "n"}}) {
    if (!is_rdma_port_name(port) && !environment_variable(name))
      set_environment_variable(name, value);
  }
  return static_cast<const EndpointModule*>(load_plugin("ucx"))->open(port, memory);
}

const Backend& load_backend(std::string_view name) {
  return *static_cast<const Backend*>(load_plugin(name));
}

}  // namespace hotsoak
