#pragma once

#include <span>

#include "model/inventory.hpp"
#include "model/judgement.hpp"

/// The blocks that `gpu-benchmark` prints.
namespace hotsoak::compat {

std::string system_text(const Inventory& system, const DeviceInfo& device);

std::string diagnostics_text(std::span<const CaseResult> results);

/// Whether a diagnostic of a matrix product in fp16 did not pass.
bool rules_out_fp16(std::span<const CaseResult> results);

/// A block for each, and a summary if there are two.
std::string models_text(std::span<const CaseResult> results);

std::string verdict_line(Verdict verdict, const std::string& journal);

}  // namespace hotsoak::compat
