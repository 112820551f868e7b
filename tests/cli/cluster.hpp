#pragma once

#include <gmock/gmock.h>

#include <map>

#include "base/text.hpp"
#include "platform/environment.hpp"
#include "support/program.hpp"

/// Running hotsoak under launchers, and beside the tools that `./dev test` installs.
namespace hotsoak::test {

/// A Program's prefix. Naming the transports saves the second that MPI spends looking for a
/// network.
inline std::string mpirun(int ranks) {
  return "env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 "
         "OMPI_MCA_btl=self,sm OMPI_MCA_osc=^ucx '" HOTSOAK_MPIEXEC "' --oversubscribe -n " +
         std::to_string(ranks);
}

/// A bash script that finds the program in $HOTSOAK and the project's `deploy` in $DEPLOY.
inline Program run_script(const std::string& script, const std::string& prefix = "") {
  return Program("", prefix + " bash script.sh", [&](const ScratchFolder& folder) {
    folder.write("script.sh",
                 "export HOTSOAK=$1 DEPLOY='" HOTSOAK_SOURCE_DIR "/deploy'\n" + script);
  });
}

/// For run_script. The script's exit code is then `without_slurm` if there can be no cluster.
inline constexpr const char* in_cluster = "'" HOTSOAK_SOURCE_DIR "/tests/cli/slurm/cluster.sh'";
inline constexpr int without_slurm = 77;

inline bool has_cluster_tools() {
  return environment_variable("HOTSOAK_CLUSTER_TOOLS").has_value();
}
inline constexpr const char* without_cluster_tools = "its tools are those of './dev test'";

/// Each journal's lines, by their type.
using JournalLines = std::map<std::string, std::vector<Document>>;

inline std::vector<JournalLines> journals_in(const Program& run, const std::string& folder) {
  std::vector<JournalLines> journals;
  for (const auto& file : std::filesystem::directory_iterator(run.folder().path() / folder)) {
    JournalLines& journal = journals.emplace_back();
    for (const std::string& text : split(run.folder().read(file.path()), '\n')) {
      if (text.empty()) continue;
      const Document line = Document::parse(text);
      journal[line.at("type")].push_back(line);
    }
  }
  return journals;
}

/// From a report's JSON, each host's verdict.
inline std::map<std::string, std::string> verdicts_in(const std::string& report) {
  std::map<std::string, std::string> verdicts;
  const Document whole = Document::parse(report);
  for (const Document& host : whole.at("hosts")) verdicts[host.at("host")] = host.at("verdict");
  return verdicts;
}

}  // namespace hotsoak::test
