#pragma once

#include <memory>

#include "results/read/collector.hpp"
#include "results/read/json_text.hpp"
#include "results/read/text_file.hpp"

namespace hotsoak::fleet {

/// Journals, our JSON and torch-hammer's, any number one after another. Throws InputError with the
/// line.
class JsonReader {
 public:
  JsonReader(const Source& source, Collector& collector)
      : source_(&source), collector_(&collector) {}

  /// Whether the line starts a document, or belongs to one or to a journal that is open.
  [[nodiscard]] bool wants(std::string_view line) const;
  void take(const Line& line);
  /// Returns whether it had any result.
  bool finish();
  /// Whether it met a whole document of another kind, such as a baseline or a report.
  [[nodiscard]] bool saw_other_kind() const { return saw_other_kind_; }

 private:
  [[nodiscard]] Json parse_document() const;
  void read_document();
  void take_journal_line(const std::string& line);
  void close_journal();

  const Source* source_;
  Collector* collector_;
  JsonText document_;
  std::size_t first_line_ = 0;
  /// On the heap, since a capture keeps a reader open for each of its hosts.
  std::unique_ptr<JournalReader> journal_;
  std::size_t journal_line_ = 0;
  /// A journal's line that is not whole, as only its last may be.
  std::optional<std::size_t> cut_line_;
  bool has_results_ = false;
  bool saw_other_kind_ = false;
};

}  // namespace hotsoak::fleet
