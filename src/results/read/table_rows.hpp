#pragma once

#include "results/read/collector.hpp"
#include "results/read/table_header.hpp"

namespace hotsoak::fleet {

/// A row's cells by their meaning.
struct Row {
  const Cells* cells;
  const TableHeader* header;
  DecimalMark mark;

  [[nodiscard]] std::string_view operator[](Column column) const {
    return (*cells)[header->place_of(column)];
  }
};

/// Adds the rows of one Source. Throws InputError, without a place.
class RowAdder {
 public:
  RowAdder(const Source& source, Collector& collector) : source_(&source), collector_(&collector) {}

  void add(const Row& row);

 private:
  void add_own(const Row& row);
  void add_foreign_row(const Row& row);
  /// Returns whether the row counts.
  bool enter_device(const Row& row);

  const Source* source_;
  Collector* collector_;
  /// Of the latest row, which the next mostly shares.
  std::string run_key_;
  Collector::Use use_ = Collector::Use::all;
  Id run_ = none;
  Id dated_run_ = none;
  Id host_ = none;
  Id device_ = none;
  std::vector<Id> described_;
  std::string key_;
};

}  // namespace hotsoak::fleet
