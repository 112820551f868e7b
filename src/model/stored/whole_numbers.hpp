#pragma once

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "base/errors.hpp"
#include "model/stored/json_fields.hpp"

/// Integers from JSON. The library's own conversion would take -1 for a vast count, and 0.5 for 0.
namespace hotsoak {

/// `6.0` is whole too, since other programs write it so. Throws InputError, which names `key`.
template <std::integral T = std::size_t>
T whole_number(const Json& json, std::string_view key) {
  if (json.is_number_unsigned()) {
    if (std::in_range<T>(json.get<std::uint64_t>())) return json.get<T>();
  } else if (json.is_number()) {
    const double real = json.get<double>();
    if (real == std::trunc(real) && std::abs(real) <= 0x1p53 &&
        std::in_range<T>(static_cast<std::int64_t>(real)))
      return static_cast<T>(real);
  }
  throw InputError(
      fmt::format("'{}' is {:.40}, which is no whole number in its range", key, dump(json)));
}

template <std::integral T = std::size_t>
T whole_at(const Json& json, const char* key) {
  return whole_number<T>(json.at(key), key);
}

template <std::integral T = std::size_t>
std::optional<T> optional_whole_at(const Json& json, const char* key) {
  const auto found = json.find(key);
  if (found == json.end() || found->is_null()) return std::nullopt;
  return whole_number<T>(*found, key);
}

template <class List>
List whole_numbers(const Json& json, std::string_view key) {
  List list;
  for (const Json& element : json.get_ref<const Json::array_t&>())
    list.insert(list.end(), whole_number<typename List::value_type>(element, key));
  return list;
}

}  // namespace hotsoak
