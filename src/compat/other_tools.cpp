#include "compat/other_tools.hpp"

#include <filesystem>
#include <map>

#include "base/text.hpp"

namespace hotsoak {

std::optional<int> run_as_other_tool(const std::string& program,
                                     std::span<const std::string> arguments) {
  const std::map<std::string, int (*)(std::span<const std::string>)> tools{
      {"torch_hammer", compat::run_torch_hammer},
      {"gpubench", compat::run_gpubench},
      {"gpu_benchmark", compat::run_gpu_benchmark}};
  // By its stem, so that a link can take the place of `gpu_benchmark.py`.
  if (const auto tool = tools.find(canonical_key(std::filesystem::path(program).stem().string()));
      tool != tools.end())
    return tool->second(arguments);
  const auto tool = arguments.empty() ? tools.end() : tools.find(canonical_key(arguments.front()));
  if (tool == tools.end()) return std::nullopt;
  return tool->second(arguments.subspan(1));
}

}  // namespace hotsoak
