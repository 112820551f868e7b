#pragma once

#include <string>
#include <vector>

#include "device/device.hpp"
#include "plan/request.hpp"
#include "run/worker/supervisor_connection.hpp"

/// Measuring a case inside the test's own process.
namespace hotsoak::test {

/// From `gemm m=8 dtype=fp32,bf16`.
Request request_of(const std::string& words, Command command = Command::run);

/// This machine's CPU, but with so little memory that the default sizes are the smallest.
DeviceInfo small_cpu();

/// The first case of the request, with three samples unless it says otherwise.
message::Assign assignment_of(const std::string& words, const DeviceInfo& device = small_cpu());

/// A supervisor that lets everything go ahead and hears nothing.
SupervisorConnection silent_supervisor();

std::unique_ptr<Device> open_cpu();

Record measure_on(Device& device, const std::string& words);

/// One case for each kernel and each kind of check that computes in floating point.
const std::vector<std::string>& every_kind_of_case();

/// A test's name for such words.
std::string name_from(std::string words);

}  // namespace hotsoak::test
