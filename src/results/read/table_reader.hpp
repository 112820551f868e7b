#pragma once

#include <optional>

#include "results/read/table_rows.hpp"
#include "results/read/text_file.hpp"

namespace hotsoak::fleet {

/// Finds the headers and rows among a Source's lines. Throws InputError with the line.
class TableReader {
 public:
  /// `latest` is the last header in the whole file, for a part that has none of its own.
  TableReader(const Source& source, Collector& collector, std::optional<TableHeader>& latest)
      : source_(&source), collector_(&collector), latest_(&latest), adder_(source, collector) {}

  void take(const Line& line);
  /// Whether it is within a quoted cell, to which the next line belongs whatever it looks like.
  [[nodiscard]] bool is_in_a_cell() const { return !open_row_.empty(); }
  [[nodiscard]] bool has_header() const { return header_.width > 0; }
  /// The first line before any header that looked like a row.
  [[nodiscard]] std::optional<std::size_t> stray_row() const { return stray_row_; }
  /// Returns whether it had any row.
  bool finish();

 private:
  void take_whole(const Line& line);
  bool take_header(const Line& line);
  [[nodiscard]] bool is_a_row() const;
  void take_row(const Line& line);
  /// Returns whether the row can be read yet.
  bool learn_mark();
  void add_waiting_rows();
  void add_row(std::size_t line);

  const Source* source_;
  Collector* collector_;
  std::optional<TableHeader>* latest_;
  RowAdder adder_;
  TableHeader header_;
  Cells cells_;
  std::string open_row_;
  std::size_t open_line_ = 0;
  bool saw_point_ = false;
  bool saw_comma_ = false;
  /// Rows with a number such as `1,234`, until another shows what the comma is.
  std::vector<std::pair<std::string, std::size_t>> waiting_;
  std::optional<std::size_t> stray_row_;
  bool has_rows_ = false;
};

}  // namespace hotsoak::fleet
