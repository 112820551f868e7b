#pragma once

#include <optional>
#include <string>

#include "platform/files.hpp"
#include "results/write/writers.hpp"

namespace hotsoak {

/// A result in one format at one place. A file is kept up to date through the run. Standard output
/// (`-`), a pipe or a device cannot be rewritten, and gets the finished result.
class ResultFile {
 public:
  using Format = std::string (*)(const RunResult&);

  ResultFile(std::string place, Format format);

  /// Throws InputError.
  void update(const RunResult& result);

 private:
  std::string place_;
  Format format_;
  std::optional<OutputFile> stream_;
};

}  // namespace hotsoak
