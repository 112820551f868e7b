#include "workloads/host/fio.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <nlohmann/json.hpp>
#include <system_error>

#include "base/text.hpp"
#include "model/case_error.hpp"
#include "platform/environment.hpp"
#include "platform/installation.hpp"
#include "platform/run_to_end.hpp"
#include "platform/scratch_file.hpp"

namespace hotsoak {
namespace {

#ifdef EREMOTEIO
constexpr int remote_io_error = EREMOTEIO;
#else
constexpr int remote_io_error = EIO;
#endif

std::string first_line(const std::string& text) { return split(trim(text), '\n').front(); }

/// Takes the cause and the offset from fio's message. The text before them only names a descriptor.
std::string cause_in(const std::string& complaint, int error) {
  const std::string cause = std::generic_category().message(error);
  if (const std::size_t start = complaint.find(cause); start != std::string::npos)
    return complaint.substr(start);
  return complaint.empty() ? cause : fmt::format("{} ({})", cause, complaint);
}

FioFigures figures_from(const nlohmann::json& direction) {
  const auto percentile = [&](const char* key) {
    return Seconds(direction.at("lat_ns").at("percentile").at(key).get<double>() * 1e-9);
  };
  const double seconds = direction.at("runtime").get<double>() / 1000;
  if (seconds <= 0 || direction.at("total_ios") == 0) return {.bytes = {direction.at("io_bytes")}};
  return {.bytes = {direction.at("io_bytes")},
          .bytes_per_second = direction.at("io_bytes").get<double>() / seconds,
          .operations_per_second = direction.at("total_ios").get<double>() / seconds,
          .median = percentile("50.000000"),
          .percentile_99 = percentile("99.000000"),
          .percentile_99_9 = percentile("99.900000")};
}

}  // namespace

std::filesystem::path Fio::find() {
  std::error_code ignored;
  if (const auto named = environment_variable("HOTSOAK_FIO"))
    return std::filesystem::exists(*named, ignored) ? *named : "";
  if (std::filesystem::exists(HOTSOAK_FIO, ignored)) return HOTSOAK_FIO;
  // Look beside hotsoak too, since its conda environment may not be on PATH.
  const std::filesystem::path beside = installed_folder("bin") / "fio";
  return std::filesystem::exists(beside, ignored) ? beside : find_on_path("fio");
}

Fio::Fio() : program_(find()) {
  const std::string said = first_line(run_to_end(program_, {"--version"}).said);
  // The Python package Fiona has a program of the same name.
  if (!said.starts_with("fio-")) {
    throw CaseError(Outcome::not_run,
                    fmt::format("{} is not the flexible I/O tester; name that in HOTSOAK_FIO",
                                program_.string()));
  }
  version_ = said.substr(4);
}

bool Fio::is_at_least(int major, int minor) const {
  const std::vector<std::string> parts = split(version_ + ".0", '.');
  return std::pair(std::stoi(parts[0]), std::stoi(parts[1])) >= std::pair(major, minor);
}

FioFigures Fio::run(const std::vector<std::string>& options, const std::string& direction) const {
  const ScratchFile report;
  // fio's jobs run as threads, so that they die with it. fio must leave no files behind.
  std::vector<std::string> arguments{"--output-format=json",
                                     "--output=" + report.path().string(),
                                     "--name=hotsoak",
                                     "--thread",
                                     "--group_reporting",
                                     "--verify_state_save=0",
                                     "--allow_file_create=0",
                                     "--lat_percentiles=1",
                                     "--percentile_list=50:99:99.9"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  const EndedProgram ended = run_to_end(program_, std::move(arguments));
  // fio prints notes before the JSON report.
  const std::string text = report.text();
  const std::size_t start = std::min(text.find("{\n"), text.size());
  const auto json = nlohmann::json::parse(text.substr(start), nullptr, false);
  const std::string said = ended.said + text.substr(0, start);
  const bool reported = json.is_object() && json.contains("jobs") && !json.at("jobs").empty();
  const int error = reported ? json.at("jobs").at(0).value("error", 0) : 0;
  if (error == EILSEQ)
    throw CaseError(Outcome::wrong,
                    "the disk returned different data from what was written: " + first_line(said));
  if (error != 0) disk_error(error, "fio stopped: " + cause_in(first_line(said), error));
  if (!reported || !ended.succeeded())
    throw CaseError(Outcome::not_run,
                    fmt::format("fio {}: {}", ended.status.describe(), first_line(said)));
  return figures_from(json.at("jobs").at(0).at(direction));
}

void disk_error(int number, const std::string& what) {
  if (number == EINVAL) {
    throw CaseError(Outcome::unsupported,
                    "the file system refuses direct I/O in blocks of this size; raise --block-size "
                    "or add --buffered (" +
                        what + ")");
  }
  if (number == ENOSPC || number == EDQUOT) {
    throw CaseError(Outcome::not_run,
                    fmt::format("the {} is full; lower --size or name another --path ({})",
                                number == ENOSPC ? "disk" : "quota", what));
  }
  // Direct I/O passes on the block layer's own numbers for a bad sector and a failed drive.
  const bool is_fault = number == EIO || number == ENODATA || number == remote_io_error;
  throw CaseError(is_fault ? Outcome::unhealthy : Outcome::not_run, what);
}

}  // namespace hotsoak
