#include "compat/torch_hammer/exports.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "compat/local_time.hpp"
#include "results/write/result_file.hpp"

namespace hotsoak::compat::hammer {

Exports::Exports(const Results& results, const Fields& libraries, OutputErrors& errors)
    : results_(&results),
      errors_(&errors),
      stamp_(
          fmt::format("_{}_{}", as_file_name(results.plan().host), local_time("%Y%m%d_%H%M%S"))) {
  add("summary_csv", "Summary exported to CSV", [&results] { return summary_csv(results); });
  add("csv_output", "CSV results exported to", [&results] { return compact_csv(results); });
  add("json_output", "JSON results exported to",
      [&results, libraries] { return json_document(results, libraries); });
  // Proves that they can be written.
  for (const Export& file : exports_) {
    if (!file.stream) replace_file(file.path, file.text());
  }
}

void Exports::add(std::string_view flag, std::string_view announcement,
                  std::function<std::string()> text) {
  const std::string given = results_->translation->settings.values.text_or_empty(flag);
  if (given.empty()) return;
  Export file{.announcement = announcement, .path = given, .text = std::move(text)};
  if (is_standard_output(given)) {
    file.stream.emplace("/dev/stdout", OutputFile::Mode::append);
  } else if (is_stream(given)) {
    file.stream.emplace(file.path, OutputFile::Mode::append);
  } else {
    file.path.replace_filename(file.path.stem().string() + stamp_ + file.path.extension().string());
    if (std::ranges::count(exports_, file.path, &Export::path) > 0)
      throw InputError(fmt::format("{} names {}, as another output does; give each its own file",
                                   flag_of(flag), given));
    make_way_to(file.path);
  }
  exports_.push_back(std::move(file));
}

void Exports::update_if_due() {
  constexpr std::size_t few_cases = 50;
  if (behind_ &&
      (results_->cases.size() <= few_cases || since_update_.elapsed() > 20 * update_time_))
    update();
}

void Exports::update() {
  since_update_.restart();
  for (Export& file : exports_) {
    file.is_written = errors_->attempt([&] {
      if (!file.stream) replace_file(file.path, file.text());
      if (file.stream && results_->verdict) file.stream->write(file.text());
    });
  }
  behind_ = false;
  update_time_ = since_update_.elapsed();
}

void Exports::announce(Log& log) const {
  for (const Export& file : exports_) {
    if (file.is_written) log.info(fmt::format("{}: {}", file.announcement, file.path.string()));
  }
}

}  // namespace hotsoak::compat::hammer
