#pragma once

#include <memory>

#include "results/read/intake.hpp"
#include "results/read/json_text.hpp"
#include "results/read/text_file.hpp"

namespace hotsoak::fleet {

/// Journals, our JSON and torch-hammer's, any number one after another. Throws InputError with the
/// line.
class JsonReader {
 public:
  JsonReader(const Source& source, Intake& intake);
  JsonReader(const JsonReader&) = delete;
  JsonReader& operator=(const JsonReader&) = delete;
  JsonReader(JsonReader&&) = delete;
  JsonReader& operator=(JsonReader&&) = delete;
  ~JsonReader();

  /// Whether the line starts a document, or belongs to one or to a journal that is open.
  [[nodiscard]] bool wants(std::string_view line) const;
  void take(const Line& line);
  /// Returns whether it had any result.
  bool finish();
  /// Whether it met a whole document of another kind, such as a baseline or a report.
  [[nodiscard]] bool saw_other_kind() const { return saw_other_kind_; }

 private:
  class OpenJournal;

  void read_document();
  void close_journal();

  const Source* source_;
  Intake* intake_;
  JsonText document_;
  std::size_t first_line_ = 0;
  std::unique_ptr<OpenJournal> journal_;
  /// A journal's line that is not whole, as only its last may be.
  std::optional<std::size_t> cut_line_;
  bool has_results_ = false;
  bool saw_other_kind_ = false;
};

}  // namespace hotsoak::fleet
