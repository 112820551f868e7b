#include "results/write/strict_text.hpp"

#include "base/text.hpp"

namespace hotsoak {

std::string strict_text(std::string_view text) {
  return replace_all(replace_all(printable(text), "\ufffe", "???"), "\uffff", "???");
}

}  // namespace hotsoak
