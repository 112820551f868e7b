#include "cli/commands/version.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "base/text.hpp"
#include "cli/terminal/terminal.hpp"
#include "device/plugin.hpp"
#include "device/plugin_trial.hpp"
#include "platform/installation.hpp"

namespace hotsoak {
namespace {

/// For all the plugins together. LibTorch's CUDA build maps gigabytes, often over a network.
constexpr Seconds patience{20};

using Versions = std::map<std::string, std::string, std::less<>>;

struct Part {
  std::string name;
  /// By their names in libraries.txt.
  std::vector<std::string_view> libraries;
};

std::vector<Part> plugins() {
  std::vector<Part> parts{{"cpu", {"highway", "openblas", "onednn"}},
                          {"cuda", {"cuda"}},
                          {"cudnn", {"cudnn"}},
                          {"nccl", {"nccl"}},
                          {"nvshmem", {"nvshmem"}},
                          {"nvml", {"nvml-api"}},
                          {"hip", {"hip"}},
                          {"miopen", {"miopen"}},
                          {"rccl", {"rccl"}},
                          {"torch", {"libtorch"}},
                          {"mpi", {"openmpi", "mpich", "mpi-standard"}},
                          {"ucx", {"ucx"}}};
  std::error_code ignored;
  for (const auto& file : std::filesystem::directory_iterator(plugin_folder(), ignored)) {
    const std::string name = file.path().stem();
    if (file.path().extension() == ".so" && std::ranges::count(parts, name, &Part::name) == 0)
      parts.push_back({name, {}});
  }
  return parts;
}

Versions library_versions() {
  Versions versions;
  std::ifstream file(installed_folder("share/hotsoak/libraries.txt"));
  for (std::string name, version; file >> name >> version;) versions[name] = version;
  return versions;
}

std::string libraries_text(const Part& part, const Versions& versions) {
  std::vector<std::string> named;
  for (const std::string_view library : part.libraries) {
    if (const auto found = versions.find(library); found != versions.end())
      named.push_back(found->first + ' ' + found->second);
  }
  return named.empty() ? "libraries unknown" : fmt::format("{}", fmt::join(named, ", "));
}

std::string plugins_text(const Versions& versions) {
  const std::vector<Part> parts = plugins();
  std::map<std::string, PluginTrial> trials;
  for (const Part& part : parts) {
    if (has_plugin(part.name))
      trials.try_emplace(part.name, message::LoadPlugin{.name = part.name});
  }
  AwakeClock clock;
  std::string text;
  for (const Part& part : parts) {
    const std::string lead = fmt::format("  {:<8} ", printable(part.name));
    const auto trial = trials.find(part.name);
    if (trial == trials.end()) {
      text += lead + "not built\n";
      continue;
    }
    const std::string problem = trial->second.problem(clock, patience);
    text += wrap(
        lead, libraries_text(part, versions) + (problem.empty() ? "" : "; unusable: " + problem));
  }
  return text;
}

}  // namespace

Commit built_commit() {
  Commit commit;
  std::ifstream(installed_folder("share/hotsoak/commit.txt")) >> commit.hash >> commit.date;
  return commit;
}

std::string version_text() {
  const Commit commit = built_commit();
  const Versions versions = library_versions();
  const Part program{"", {"compiler", "hwloc", "gmp", "openssl", "zlib"}};
  return fmt::format(
      "hotsoak {}\ncommit {}\nfiles in {}\n{}back ends and modules, as built:\n{}", HOTSOAK_VERSION,
      commit.hash.empty() ? "unknown" : printable(commit.hash + ' ' + commit.date),
      printable(installed_folder("share/hotsoak").string()),
      wrap("built with ", libraries_text(program, versions)), plugins_text(versions));
}

}  // namespace hotsoak
