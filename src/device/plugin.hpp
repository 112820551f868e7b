#pragma once

#include <filesystem>
#include <string_view>

#include "device/build_id.hpp"

/// Defines a plugin's one exported symbol. C++ types cross the boundary, so it hands out `offer`
/// only to an executable that was built from the same contract by the same compiler.
#define HOTSOAK_PLUGIN(offer)                                                    \
  extern "C" __attribute__((visibility("default"))) const void* hotsoak_plugin(  \
      const char* build_id) {                                                    \
    return std::string_view(build_id) == hotsoak::build_id ? &(offer) : nullptr; \
  }

namespace hotsoak {

/// Where the plugin of that name is if it was built: relative to the executable, and nowhere else.
std::filesystem::path plugin_path(std::string_view name);

/// What the plugin offers. It stays loaded, since its libraries start threads that outlive any
/// owner. Throws Unavailable with the loader's reason.
const void* load_plugin(const std::filesystem::path& path);

}  // namespace hotsoak
