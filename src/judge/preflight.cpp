#include "judge/preflight.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "judge/advice.hpp"
#include "judge/health.hpp"

namespace hotsoak {
namespace {

std::vector<std::string> words_of(const std::string& name) {
  std::string spaced = lower_case(name);
  std::ranges::replace_if(
      spaced, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  std::vector<std::string> words = split(spaced, ' ');
  std::erase(words, "");
  return words;
}

/// By whole words, so that an A10 is no A100 and an L40 no L40S.
bool is_called(const DeviceInfo& device, const std::string& expected) {
  const std::vector<std::string> words = words_of(device.model);
  const std::vector<std::string> wanted = words_of(expected);
  return !wanted.empty() && std::ranges::all_of(wanted, [&](const std::string& word) {
    return std::ranges::count(words, word) > 0 ||
           ((word == "sxm" || word == "sxm5") && is_sxm_module(device));
  });
}

void add_gpu_condition(const DeviceInfo& gpu, bool has_nvswitch, std::vector<Finding>& findings) {
  const Fields& facts = gpu.identity;
  bool has_found_fault = false;
  const auto add = [&](const char* check, bool is_fault, std::string text, std::string advice) {
    has_found_fault |= is_fault;
    findings.push_back({.check = check,
                        .subject = gpu.name,
                        .is_fault = is_fault,
                        .text = std::move(text),
                        .advice = std::move(advice)});
  };
  if (facts.flag("row_remap_failed"))
    add("remap", true, "a row of its memory could not be remapped", advice::replace);
  if (facts.flag("row_remap_pending")) {
    const bool uncorrected = facts.count("rows_remapped_uncorrected") > 0;
    add("remap", uncorrected,
        fmt::format("a row remap{} is waiting for a reset",
                    uncorrected ? " after uncorrected errors" : ""),
        advice::memory);
  }
  if (facts.flag("page_retirement_pending"))
    add("remap", true, "a page with uncorrected errors is waiting to be retired", advice::memory);
  if (facts.flag("sram_threshold_exceeded"))
    add("remap", true, "its SRAM has had more uncorrected errors than NVIDIA's diagnostics allow",
        advice::replace);
  // A pending remap is one of the driver's reasons, and has been found above.
  if (facts.flag("reset_required") && !has_found_fault)
    add("reset", true, "the driver says that it needs a reset", advice::report);
  if (facts.has("ecc") && !facts.flag("ecc"))
    add("ecc", false, "ECC is turned off, so errors in its memory go unseen",
        "turn it on with 'nvidia-smi -e 1' and reboot");
  // MIG turns the links off, and a virtual machine with one GPU has no switch to manage.
  if (const std::string fabric = facts.text_or_empty("fabric");
      !fabric.empty() && fabric != "up" && !facts.flag("mig")) {
    add("fabric", has_nvswitch,
        fabric == "failed" ? "it failed to join the NVLink fabric"
                           : "it has not joined the NVLink fabric, so the fabric manager is not up",
        "run 'systemctl start nvidia-fabricmanager', whose version must be the driver's, and read "
        "/var/log/fabricmanager.log");
  }
}

bool is_hardware_error(const Fields& error) {
  const std::string& text = error.text("text");
  if (error.text("kind") == "SXid") return text.starts_with("Fatal");
  const auto xid = static_cast<int>(error.count("code"));
  // The log says of each of NVLink 5's errors whether it was "Fatal" or "Nonfatal".
  return is_hardware_xid(xid) ||
         (xid >= 144 && xid <= 149 && text.find("Fatal") != std::string::npos);
}

Finding logged_error_finding(const Plan& plan, const Fields& error) {
  // The log outlives a reset of the GPU, which may have mended an old error.
  constexpr std::chrono::hours recent{24};
  const std::string& address = error.text("pci_address");
  const auto gpu = std::ranges::find_if(plan.devices, [&](const DeviceInfo& device) {
    return device.identity.text_or_empty("pci_address") == address;
  });
  const bool is_switch = error.text("kind") == "SXid";
  const bool is_ours = is_switch || gpu != plan.devices.end();
  const bool is_hardware = is_hardware_error(error);
  const Seconds age = error.duration("age_seconds");
  std::string subject = is_switch ? "nvswitch " + address : "GPU " + address + ", outside this job";
  if (gpu != plan.devices.end()) subject = gpu->name;
  return {
      .check = "kernel-log",
      .subject = subject,
      .is_fault = is_ours && is_hardware && age < recent,
      .text = fmt::format(
          "the kernel log has {} {} {}, last {} ago: {}", error.text("kind"), error.count("code"),
          error.count("count") == 1 ? "once" : counted(error.count("count"), "time"),
          format_duration(age), error.text("text")),
      .advice = is_hardware ? advice::report : ""};
}

}  // namespace

std::vector<Finding> unmet_expectations(const Plan& plan) {
  const bool has_gpus = std::ranges::any_of(plan.devices, &DeviceInfo::is_gpu);
  const Fields& settings = plan.settings;
  std::vector<Finding> findings;
  for (const DeviceInfo& device : plan.devices) {
    if (device.is_gpu() != has_gpus || device.model.empty()) continue;
    const auto add = [&](const char* check, std::string text) {
      findings.push_back(
          {.check = check,
           .subject = device.name,
           .is_fault = true,
           .text = std::move(text),
           .advice = "check that this is the node or instance type that was ordered"});
    };
    if (settings.has("expect_model") && !is_called(device, settings.text("expect_model")))
      add("expect-model", fmt::format("'{}' was expected, and it is '{}'",
                                      settings.text("expect_model"), device.model));
    // ECC and firmware take their part of the size on the label, which may be in GB or GiB.
    if (settings.has("expect_memory") &&
        device.memory.real() < 0.9 * settings.real("expect_memory")) {
      add("expect-memory", fmt::format("{} of memory was expected, and it has {}",
                                       format_bytes({settings.count("expect_memory")}),
                                       format_bytes(device.memory)));
    }
  }
  return findings;
}

std::vector<Finding> standing_faults(const Plan& plan, const Inventory& system) {
  const bool has_nvswitch =
      std::ranges::any_of(system.table("pci_devices"),
                          [](const Fields& device) { return device.text("kind") == "nvswitch"; });
  std::vector<Finding> findings = port_findings(system.table("rdma_ports"));
  for (const DeviceInfo& device : plan.devices) add_gpu_condition(device, has_nvswitch, findings);
  for (const Fields& error : system.table("logged_gpu_errors"))
    findings.push_back(logged_error_finding(plan, error));
  const std::vector<std::string> waived = split(plan.settings.text_or_empty("waive"), ',');
  for (Finding& finding : findings) {
    if (!finding.is_fault || (std::ranges::count(waived, finding.check) == 0 &&
                              std::ranges::count(waived, finding.subject) == 0))
      continue;
    finding.is_fault = false;
    finding.text += " (waived)";
  }
  return findings;
}

}  // namespace hotsoak
