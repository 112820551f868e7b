#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {

#define WORKLOAD(name) Workload name##_workload();
#include "workloads/catalogue.inc"
#undef WORKLOAD

std::span<const Workload> catalogue() {
  static const std::vector<Workload> workloads{
#define WORKLOAD(name) name##_workload(),
#include "workloads/catalogue.inc"  // NOLINT(readability-duplicate-include)
#undef WORKLOAD
  };
  return workloads;
}

const Workload& find_workload(std::string_view name) {
  std::vector<std::string> known;
  for (const Workload& workload : catalogue()) {
    if (canonical_key(workload.name) == canonical_key(name)) return workload;
    known.emplace_back(workload.name);
  }
  throw InputError(fmt::format("unknown workload '{}'; {}", name, suggest(name, known)));
}

}  // namespace hotsoak
