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

/// The path of the named plugin. It is relative to the executable: no other folder is searched.
std::filesystem::path plugin_path(std::string_view name);

/// Loads a plugin and returns what it offers. It is never unloaded, because its libraries start
/// threads that keep running. Throws Unavailable with the loader's reason.
const void* load_plugin(const std::filesystem::path& path);

}  // namespace hotsoak
