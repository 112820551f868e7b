#pragma once

#include <string>

namespace hotsoak {

/// What a build was made from. Both are empty if that is unknown.
struct Commit {
  /// With `-dirty` after it if tracked files had changed.
  std::string hash;
  std::string date;
};

Commit built_commit();

/// `hotsoak VERSION` on a line of its own, which scripts read; then the commit, and each plugin
/// with its libraries or the reason that it does not load.
std::string version_text();

}  // namespace hotsoak
