#pragma once

#include "results/read/collector.hpp"
#include "results/read/text_file.hpp"

namespace hotsoak::fleet {

enum class Content : std::uint8_t {
  nothing,
  other_text,
  other_json,
  /// A header, or the start of a log or a journal, and no more.
  start_of_results,
  results
};

/// Reads any mixture of formats. Lines that `pdsh` or `srun --label` gave a prefix are sorted by
/// it, and `file: NAME` and `==> NAME <==` start a new part.
Content read_capture(TextFile& file, const Source& source, Collector& collector);

}  // namespace hotsoak::fleet
