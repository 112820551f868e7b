#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/dtype.hpp"
#include "base/units.hpp"

namespace hotsoak {

using Value = std::variant<bool, std::int64_t, double, std::string>;

std::string to_text(const Value& value);

/// Named values in the order in which they were set: a case's parameters, a result's details.
/// The typed getters are for keys that an option table guarantees, and throw on any other.
class Fields {
 public:
  using Entry = std::pair<std::string, Value>;

  Fields() = default;
  Fields(std::initializer_list<Entry> entries) : entries_(entries) {}

  void set(std::string_view key, Value value);
  void erase(std::string_view key);
  void merge(const Fields& other);
  [[nodiscard]] const Value* find(std::string_view key) const;
  [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }

  [[nodiscard]] bool flag(std::string_view key) const;
  [[nodiscard]] std::size_t count(std::string_view key) const;
  /// Reads counts too: products of sizes are formed in floating point, where they cannot wrap.
  [[nodiscard]] double real(std::string_view key) const;
  [[nodiscard]] Seconds duration(std::string_view key) const { return Seconds(real(key)); }
  [[nodiscard]] const std::string& text(std::string_view key) const;
  /// Any value as text; empty if the key is absent.
  [[nodiscard]] std::string text_or_empty(std::string_view key) const;
  [[nodiscard]] DType dtype() const { return parse_dtype(text("dtype")); }

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }
  bool operator==(const Fields&) const = default;

 private:
  [[nodiscard]] const Value& at(std::string_view key) const;

  std::vector<Entry> entries_;
};

/// `key=value`, separated by spaces.
std::string to_text(const Fields& fields);

}  // namespace hotsoak
