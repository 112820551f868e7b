#pragma once

#include <optional>
#include <string>

#include "base/fields.hpp"

/// Setting a field only if it is known.
namespace hotsoak {

inline void put_text(Fields& facts, std::string_view key, const std::optional<std::string>& text) {
  if (text && !text->empty()) facts.set(key, *text);
}

/// The kernel gives -1 for what it does not know.
inline void put_count(Fields& facts, std::string_view key, std::optional<double> number,
                      double scale = 1) {
  if (number && *number >= 0 && *number * scale < 0x1p63)
    facts.set(key, static_cast<std::int64_t>(*number * scale));
}

/// Sets `errors.NAME` if the counter is above zero.
inline void put_errors(Fields& facts, const std::string& name, std::optional<double> count) {
  if (count > 0.0) put_count(facts, "errors." + name, count);
}

}  // namespace hotsoak
