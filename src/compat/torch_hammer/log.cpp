#include "compat/torch_hammer/log.hpp"

#include <fmt/format.h>

#include <cctype>

#include "base/text.hpp"
#include "compat/local_time.hpp"

namespace hotsoak::compat::hammer {
namespace {

OutputFile open_log(const std::filesystem::path& path) {
  make_way_to(path);
  return {path, OutputFile::Mode::append};
}

std::string file_name_for(const DeviceInfo& device, const Translation& translation) {
  const std::string serial = device.identity.text_or_empty("serial").substr(0, 12);
  return as_file_name(fmt::format(
      "{}{}_{}{}{}.{}", device.is_gpu() ? "gpu" : "cpu", index_of(device), translation.plan.host,
      serial.empty() ? "" : "_", serial, translation.is_verbose() ? "csv" : "log"));
}

}  // namespace

Log::Log(const Translation& translation, OutputErrors& errors)
    : errors_(&errors),
      takes_standard_output_(std::ranges::none_of(
          std::array{"no_log", "compact", "verbose_file_only"},
          [&](const char* flag) { return translation.settings.values.flag(flag); })),
      is_dry_run_(translation.settings.values.flag("dry_run")) {
  const Fields& values = translation.settings.values;
  if (is_dry_run_ || values.flag("no_log")) return;
  if (values.has("log_file")) file_ = open_log(values.text("log_file"));
  if (!values.has("log_dir")) return;
  const std::filesystem::path folder = values.text("log_dir");
  for (const DeviceInfo& device : translation.plan.devices)
    device_files_.emplace(device.name, open_log(folder / file_name_for(device, translation)));
}

void Log::info(std::string_view text, const std::string& device) { write("INFO", text, device); }

void Log::warning(std::string_view text, const std::string& device) {
  write("WARNING", text, device);
}

void Log::error(std::string_view text, const std::string& device) { write("ERROR", text, device); }

void Log::rule(const std::string& device) { info(std::string(80, '='), device); }

void Log::write(std::string_view level, std::string_view text, const std::string& device) {
  const std::string line = fmt::format("{} {:7} {}\n", local_time("%FT%T"), level, printable(text));
  if (file_) errors_->attempt([&] { file_->write_lazily(line); });
  if (const auto own = device_files_.find(device); own != device_files_.end())
    errors_->attempt([&] { own->second.write_lazily(line); });
  if (takes_standard_output_)
    takes_standard_output_ = errors_->attempt([&] { write_standard_output(line); });
  if (!takes_standard_output_ && (level != "INFO" || is_dry_run_)) write_standard_error(line);
}

void make_way_to(const std::filesystem::path& file) {
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
}

std::string as_file_name(std::string_view text) {
  std::string name(text);
  std::ranges::replace_if(
      name,
      [](unsigned char letter) {
        return std::isalnum(letter) == 0 && letter != '.' && letter != '-';
      },
      '_');
  return name;
}

}  // namespace hotsoak::compat::hammer
