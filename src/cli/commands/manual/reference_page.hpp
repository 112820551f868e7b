#pragma once

#include <string>

namespace hotsoak {

/// docs/reference.md: the workloads and the commands, in Markdown.
std::string reference_page();

}  // namespace hotsoak
