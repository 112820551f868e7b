#include "base/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace hotsoak {

std::string to_text(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string to_text(const Fields& fields) {
  std::string text;
  for (const auto& [key, value] : fields) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", key, to_text(value));
  }
  return text;
}

void Fields::set(std::string_view key, Value value) {
  const auto found = std::ranges::find(entries_, key, &Entry::first);
  if (found == entries_.end()) {
    entries_.emplace_back(key, std::move(value));
  } else {
    found->second = std::move(value);
  }
}

void Fields::erase(std::string_view key) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.first == key; });
}

void Fields::merge(const Fields& other) {
  for (const auto& [key, value] : other) set(key, value);
}

const Value* Fields::find(std::string_view key) const {
  const auto found = std::ranges::find(entries_, key, &Entry::first);
  return found == entries_.end() ? nullptr : &found->second;
}

const Value& Fields::at(std::string_view key) const {
  const Value* value = find(key);
  if (value == nullptr) throw std::out_of_range(fmt::format("no field named '{}'", key));
  return *value;
}

bool Fields::flag(std::string_view key) const { return has(key) && std::get<bool>(at(key)); }

std::size_t Fields::count(std::string_view key) const {
  return static_cast<std::size_t>(std::get<std::int64_t>(at(key)));
}

double Fields::real(std::string_view key) const {
  const Value& value = at(key);
  const auto* whole = std::get_if<std::int64_t>(&value);
  return whole != nullptr ? static_cast<double>(*whole) : std::get<double>(value);
}

const std::string& Fields::text(std::string_view key) const {
  return std::get<std::string>(at(key));
}

std::string Fields::text_or_empty(std::string_view key) const {
  const Value* value = find(key);
  if (const auto* text = std::get_if<std::string>(value)) return *text;
  return value == nullptr ? "" : to_text(*value);
}

}  // namespace hotsoak
