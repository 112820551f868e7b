#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

namespace hotsoak {

/// An enum with a function `names_of` that lists its names in the order of its values.
template <class T>
concept Named = std::is_enum_v<T> && requires(T value) { names_of(value); };

template <Named T>
std::string_view name_of(T value) {
  return names_of(value)[static_cast<std::size_t>(value)];
}

template <Named T>
std::optional<T> find_named(std::string_view name) {
  const std::span<const std::string_view> names = names_of(T{});
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<T>(found - names.begin()));
}

}  // namespace hotsoak
