#include "results/write/bundle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <regex>
#include <sstream>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "judge/fleet/replacements.hpp"
#include "model/host_list.hpp"
#include "platform/environment.hpp"
#include "platform/files.hpp"
#include "platform/run_to_end.hpp"
#include "platform/temporary_folder.hpp"

namespace hotsoak::fleet {
namespace {

/// Where the run had it, or found it missing.
std::string address_in(const Plan& plan, const Subject& gpu) {
  if (const DeviceInfo* device = find_gpu(plan, gpu)) return device->id().pci_address;
  for (const Notice& notice : plan.notices) {
    if (notice.absent_gpu && is_same_gpu(*notice.absent_gpu, gpu_of(gpu)))
      return notice.absent_gpu->pci_address;
  }
  return gpu.pci_address;
}

void keep_messages_of(const std::string& address, std::vector<Fields>& rows) {
  std::erase_if(rows, [&](const Fields& row) {
    return address.empty() || facts_in<KernelMessage>(row).pci_address != address;
  });
}

/// `hotsoak check`.
std::string without_options(const std::string& command) {
  const std::vector<std::string> words = split(command, ' ');
  return words.size() > 1 && !words[1].starts_with('-') ? words[0] + ' ' + words[1] : "hotsoak";
}

void forget_names_of_files(Evidence& run) {
  Plan& plan = run.plan;
  plan.command = without_options(plan.command);
  for (const char* key : {"json", "csv", "prometheus", "junit", "log_file", "results_dir", "state",
                          "baseline", "policy", "expect", "price_per_hour"})
    plan.settings.erase(key);
  plan.price_per_hour.reset();
  plan.notes.clear();
  plan.left_out.clear();
  const auto forget = [](auto& one) {
    for (Reference& reference : one.references) {
      if (reference.kind == ReferenceKind::baseline) reference.source = "the baseline";
    }
    // A workload's options of these names are folders and files.
    for (const char* key : {"path", "data", "weights"}) {
      if (!one.params.has(key)) continue;
      one.params.set(key, "(removed)");
      one.label.clear();
    }
  };
  std::ranges::for_each(plan.cases, forget);
  for (Record& record : run.records) {
    forget(record);
    if (record.params.has("path") && record.details.has("path"))
      record.details.set("path", "(removed)");
  }
}

}  // namespace

void forget_processes(Evidence& run) {
  // NVIDIA's driver writes them as `pid=4242, name=python3, `.
  static const std::regex process(R"(\b(pid|name)=[^,]*(, *|$))");
  const auto forget = [](std::span<Fields> rows) {
    for (Fields& row : rows)
      row.set("text", std::regex_replace(row.text_or_empty("text").substr(0, 1024), process, ""));
  };
  if (run.system.tables.contains("logged_gpu_errors"))
    forget(run.system.tables["logged_gpu_errors"]);
  for (HostWindow& window : run.host_windows) forget(window.logged_gpu_errors);
  for (Notice& notice : run.plan.notices)
    notice.text = std::regex_replace(notice.text.substr(0, 2048), process, "");
}

bool may_have_gpu(const Plan& plan, const std::string& wanted) {
  std::vector<DeviceId> gpus;
  gpus.reserve(plan.devices.size());
  for (const DeviceInfo& device : plan.devices) gpus.push_back(device.id());
  for (const Notice& notice : plan.notices) {
    if (notice.absent_gpu) gpus.push_back(*notice.absent_gpu);
  }
  const LookBack past = plan.look_back.value_or(LookBack{});
  for (const KnownPart& part : past.parts)
    gpus.push_back({.uuid = part.uuid, .serial = part.serial});
  return wanted.substr(0, wanted.find('/')) == host_key(plan.host) ||
         std::ranges::any_of(gpus, [&](const DeviceId& gpu) {
           return (!gpu.pci_address.empty() && gpu.serial.empty() && gpu.uuid.empty()) ||
                  lower_case(gpu.serial) == wanted || lower_case(gpu.uuid).starts_with(wanted);
         });
}

const DeviceInfo* find_gpu(const Plan& plan, const Subject& gpu) {
  const auto found = std::ranges::find_if(plan.devices, [&](const DeviceInfo& device) {
    return is_same_gpu(device.id(), gpu_of(gpu));
  });
  return found == plan.devices.end() ? nullptr : &*found;
}

Evidence for_vendor(Evidence run, const Subject& gpu) {
  const std::string address = address_in(run.plan, gpu);
  Inventory& system = run.system;
  system.environment = {};
  for (const char* table : {"partitions", "network_links"}) system.tables.erase(table);
  system.facts.erase("job_id");
  for (const char* table : {"logged_gpu_errors", "logged_host_errors"}) {
    if (system.tables.contains(table)) keep_messages_of(address, system.tables[table]);
  }
  for (HostWindow& window : run.host_windows) {
    keep_messages_of(address, window.logged_gpu_errors);
    keep_messages_of(address, window.logged_host_errors);
  }
  // These quote the log, or a baseline's name.
  std::erase_if(run.plan.notices, [&](const Notice& notice) {
    return notice.absent_gpu ? notice.absent_gpu->pci_address != address
                             : notice.kind == Notice::Kind::baseline_partial ||
                                   notice.kind == Notice::Kind::baseline_unmatched;
  });
  forget_names_of_files(run);
  return run;
}

std::string kernel_lines(std::span<const Evidence> runs) {
  std::multimap<UtcTime, std::string> lines;
  const auto add = [&](std::span<const Fields> rows, const Plan& plan, Seconds read_at) {
    for (const Fields& row : rows) {
      const auto message = facts_in<KernelMessage>(row);
      const UtcTime time =
          plan.start_time().value_or(UtcTime{}) + read_at - Seconds(message.age_seconds);
      const bool is_xid = message.kind == KernelMessage::Kind::xid;
      const std::string line = printable(
          fmt::format("{} {} {}{}", plan.host, message.pci_address,
                      is_xid ? fmt::format("Xid {:.0f}, ", message.code) : "", message.text));
      // Each later run finds the same line in the log again.
      constexpr Seconds same_within{30};
      if (std::none_of(lines.lower_bound(time - same_within), lines.upper_bound(time + same_within),
                       [&](const auto& known) { return known.second.starts_with(line); }))
        lines.emplace(time, message.count > 1
                                ? fmt::format("{} (the last of {:.0f})", line, message.count)
                                : line);
    }
  };
  for (const Evidence& run : runs) {
    for (const char* table : {"logged_gpu_errors", "logged_host_errors"})
      add(run.system.table(table), run.plan, {});
    for (const HostWindow& window : run.host_windows) {
      add(window.logged_gpu_errors, run.plan, window.until);
      add(window.logged_host_errors, run.plan, window.until);
    }
  }
  std::string text;
  for (const auto& [time, line] : lines) text += fmt::format("{} {}\n", utc_text(time), line);
  return text;
}

std::string packed(const std::string& folder, const std::map<std::string, std::string>& files) {
  const std::filesystem::path tar = find_on_path("tar");
  if (tar.empty()) throw InputError("a bundle is packed with 'tar', which is not on PATH");
  const TemporaryFolder work;
  for (const auto& [name, content] : files) {
    const std::filesystem::path path = work.path() / folder / name;
    std::filesystem::create_directories(path.parent_path());
    OutputFile(path, OutputFile::Mode::create_new).write_lazily(content);
    if (content.starts_with("#!"))
      std::filesystem::permissions(path, std::filesystem::perms::owner_exec,
                                   std::filesystem::perm_options::add);
  }
  const std::filesystem::path archive = work.path() / "bundle.tar.gz";
  // The archive must not name the user who made it.
  const EndedProgram ended = run_to_end(tar, {"--owner=0", "--group=0", "--numeric-owner", "-czf",
                                              archive, "-C", work.path(), folder});
  if (!ended.succeeded()) throw InputError(fmt::format("tar failed: {}", trim(ended.said)));
  std::ostringstream content;
  content << std::ifstream(archive, std::ios::binary).rdbuf();
  return std::move(content).str();
}

}  // namespace hotsoak::fleet
