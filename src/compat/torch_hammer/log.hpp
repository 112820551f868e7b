#pragma once

#include <map>

#include "base/output_errors.hpp"
#include "compat/torch_hammer/translation.hpp"
#include "platform/files.hpp"

namespace hotsoak::compat::hammer {

/// torch-hammer's log: standard output, `--log-file`, and a file for each device in `--log-dir`.
/// Where standard output takes no log, warnings and errors go to standard error.
class Log {
 public:
  /// Throws InputError if a file cannot be opened. A dry run opens none.
  Log(const Translation& translation, OutputErrors& errors);

  /// A line that names its `device` goes to that one's file too.
  void info(std::string_view text, const std::string& device = "");
  void warning(std::string_view text, const std::string& device = "");
  void error(std::string_view text, const std::string& device = "");
  void rule(const std::string& device = "");

 private:
  void write(std::string_view level, std::string_view text, const std::string& device);

  OutputErrors* errors_;
  bool takes_standard_output_;
  bool is_dry_run_;
  std::optional<OutputFile> file_;
  std::map<std::string, OutputFile> device_files_;
};

/// Makes the folders on the way to a file. Opening it reports any failure.
void make_way_to(const std::filesystem::path& file);

/// For a part of a file's name.
std::string as_file_name(std::string_view text);

}  // namespace hotsoak::compat::hammer
