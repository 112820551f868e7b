#pragma once

#include <span>

#include "model/inventory.hpp"
#include "model/record.hpp"

/// The blocks that `gpu-benchmark` prints.
namespace hotsoak::compat {

std::string system_text(const Inventory& system, const DeviceInfo& device);

std::string diagnostics_text(std::span<const Record> results);

/// Whether a diagnostic of a matrix product in fp16 did not pass.
bool rules_out_fp16(std::span<const Record> results);

/// A block for each, and a summary if there are two.
std::string models_text(std::span<const Record> results);

std::string verdict_line(Verdict verdict, const std::string& journal);

}  // namespace hotsoak::compat
