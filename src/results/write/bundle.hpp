#pragma once

#include <map>
#include <span>
#include <string>

#include "judge/history/history.hpp"
#include "model/evidence.hpp"

/// The files that go to a vendor with a GPU.
namespace hotsoak::fleet {

/// Takes the names and ids of users' processes out of its kernel messages.
void forget_processes(Evidence& run);

/// The run without what is no business of that GPU's vendor: other parts' kernel messages, the
/// environment, mounts, network interfaces, the command line and the names of files.
Evidence for_vendor(Evidence run, const Subject& gpu);

/// That GPU's kernel messages in the runs, each with its time, the oldest first.
std::string kernel_lines(std::span<const Evidence> runs);

/// Whether the run names a GPU with that serial or that start of a UUID, has a GPU that gave
/// neither, or is of that host. `wanted` is in lower case.
bool may_have_gpu(const Plan& plan, const std::string& wanted);

/// The GPU as the run had it. Null if the run knew it only as absent.
const DeviceInfo* find_gpu(const Plan& plan, const Subject& gpu);

/// Packs files, by their paths within `folder`, as a tar.gz. Throws InputError.
std::string packed(const std::string& folder, const std::map<std::string, std::string>& files);

}  // namespace hotsoak::fleet
