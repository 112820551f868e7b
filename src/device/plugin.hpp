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

/// The folder of the plugins. It is relative to the executable: no other folder is searched.
std::filesystem::path plugin_folder();

/// Whether this installation has the named plugin. Its libraries may still be missing.
bool has_plugin(std::string_view name);

/// Loads a plugin and returns what it offers. It is never unloaded, because its libraries start
/// threads that keep running. Throws Unavailable with the loader's reason.
const void* load_plugin_file(const std::filesystem::path& path);

/// The same by name. Of a plugin that was built for several CUDA toolkits, it loads the build that
/// suits the driver and whose libraries are installed.
const void* load_plugin(std::string_view name);

}  // namespace hotsoak
