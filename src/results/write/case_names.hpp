#pragma once

#include <map>
#include <string>

#include "model/judgement.hpp"
#include "results/write/strict_text.hpp"

namespace hotsoak {

/// Names for systems that follow a case from run to run, and refuse or merge two of one name.
class CaseNames {
 public:
  /// `bf16 1x8192x8192x8192`, and `#2` after it if the device has had that case of the workload.
  std::string next(const CaseResult& record) {
    const std::string type = record.params.text_or_empty("dtype");
    const std::string name = strict_text(type.empty() ? record.label : type + ' ' + record.label);
    const std::size_t use = ++uses_[record.device + '\n' + record.workload + '\n' + name];
    return use == 1 ? name : name + " #" + std::to_string(use);
  }

 private:
  std::map<std::string, std::size_t> uses_;
};

}  // namespace hotsoak
