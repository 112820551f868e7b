#include "system/launcher.hpp"

#include <array>
#include <cstdlib>

#include "system/process.hpp"

namespace hotsoak {

Launch find_launch() {
  // Slurm's come last, since mpirun's ranks inherit those of the step that started its daemons.
  constexpr std::array<std::array<const char*, 3>, 3> launchers{
      {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
       {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
       {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"}}};
  const auto number = [](const char* name) -> std::size_t {
    return std::strtoul(environment_variable(name).value_or("0").c_str(), nullptr, 10);
  };
  for (const auto& [rank, ranks, local_rank] : launchers) {
    if (number(ranks) == 0) continue;
    return {.rank = number(rank),
            .ranks = number(ranks),
            .local_rank = number(environment_variable(local_rank) ? local_rank : "SLURM_LOCALID")};
  }
  return {};
}

}  // namespace hotsoak
