#pragma once

#include <functional>

#include "compat/torch_hammer/results.hpp"

namespace hotsoak::compat::hammer {

/// The files of `--summary-csv`, `--csv-output` and `--json-output`, which are replaced whole as
/// results arrive. A pipe or a device is written once, at the end.
class Exports {
 public:
  /// Throws InputError if one cannot be written.
  Exports(const Results& results, const Fields& libraries, OutputErrors& errors);

  void note_change() { behind_ = true; }
  /// At once, unless a vast run would then spend its time rewriting them.
  void update_if_due();
  void update();

  /// Says where each is.
  void announce(Log& log) const;

 private:
  struct Export {
    std::string_view announcement;
    std::filesystem::path path;
    std::function<std::string()> text;
    std::optional<OutputFile> stream{};
    bool is_written = true;
  };

  void add(std::string_view flag, std::string_view announcement, std::function<std::string()> text);

  const Results* results_;
  OutputErrors* errors_;
  std::string stamp_;
  std::vector<Export> exports_;
  bool behind_ = false;
  Stopwatch since_update_;
  Seconds update_time_{};
};

}  // namespace hotsoak::compat::hammer
