#pragma once

#include <nlohmann/json.hpp>

#include "model/stored/json.hpp"

/// For the files that convert to and from JSON: what is unknown is null or absent, never 0 or "".
namespace hotsoak {

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class T>
std::optional<T> optional_at(const Json& json, const char* key) {
  const auto found = json.find(key);
  return found == json.end() || found->is_null() ? std::nullopt : std::optional(found->get<T>());
}

inline Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

inline std::string text_at(const Json& json, const char* key) {
  return optional_at<std::string>(json, key).value_or("");
}

}  // namespace hotsoak
