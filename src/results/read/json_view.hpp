#pragma once

#include <simdjson.h>

#include <optional>
#include <ranges>
#include <string>

#include "model/stored/keys.hpp"
#include "results/read/json_text.hpp"

namespace hotsoak::fleet {

/// A value that simdjson has parsed, as `stored::read` takes it. It is many times cheaper than
/// Json, and is valid until its parser's next document.
class JsonView {
 public:
  explicit JsonView(simdjson::dom::element element) : element_(element) {}

  [[nodiscard]] bool is_null() const { return is(Type::NULL_VALUE); }
  [[nodiscard]] bool is_boolean() const { return is(Type::BOOL); }
  [[nodiscard]] bool is_number() const { return is(Type::DOUBLE) || is_number_integer(); }
  [[nodiscard]] bool is_number_unsigned() const {
    return is_number_integer() && (is(Type::UINT64) || std::int64_t{element_} >= 0);
  }
  [[nodiscard]] bool is_number_integer() const { return is(Type::INT64) || is(Type::UINT64); }
  [[nodiscard]] bool is_string() const { return is(Type::STRING); }
  [[nodiscard]] bool is_array() const { return is(Type::ARRAY); }
  [[nodiscard]] bool is_object() const { return is(Type::OBJECT); }

  template <class T>
  [[nodiscard]] T get() const {
    if constexpr (std::integral<T> && !std::same_as<T, bool>) {
      return is(Type::INT64) ? static_cast<T>(std::int64_t{element_})
                             : static_cast<T>(std::uint64_t{element_});
    } else {
      return element_.get<T>().value();
    }
  }

  /// The rest are for an array.
  struct Iterator {
    simdjson::dom::array::iterator place;
    JsonView operator*() const { return JsonView(*place); }
    void operator++() { ++place; }
    bool operator==(const Iterator& other) const { return place == other.place; }
  };
  [[nodiscard]] Iterator begin() const { return {array().begin()}; }
  [[nodiscard]] Iterator end() const { return {array().end()}; }
  [[nodiscard]] std::size_t size() const { return array().size(); }
  JsonView operator[](std::size_t index) const { return JsonView(array().at(index).value()); }

  friend std::optional<JsonView> member_of(const JsonView& object, std::string_view key) {
    simdjson::dom::element found;
    if (object.element_.at_key(key).get(found) != simdjson::SUCCESS) return std::nullopt;
    return JsonView(found);
  }

  friend void for_each_member(const JsonView& view, auto use) {
    simdjson::dom::object object;
    if (view.element_.get(object) != simdjson::SUCCESS) return;
    require_few_keys(object.size());
    for (const auto& [key, value] : object) use(key, JsonView(value));
  }

  friend std::string dump(const JsonView& view) { return simdjson::minify(view.element_); }

 private:
  using Type = simdjson::dom::element_type;

  [[nodiscard]] bool is(Type type) const { return element_.type() == type; }
  [[nodiscard]] simdjson::dom::array array() const { return element_.get_array().value(); }

  simdjson::dom::element element_;
};

class JsonParser {
 public:
  JsonParser() {
    if (parser_.allocate(0, deepest_json + 1) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  /// Nothing unless the text is strict JSON, within the limit on depth.
  std::optional<JsonView> parse(std::string_view text) {
    simdjson::dom::element root;
    if (parser_.parse(text.data(), text.size()).get(root) != simdjson::SUCCESS) return std::nullopt;
    return JsonView(root);
  }

 private:
  simdjson::dom::parser parser_;
};

/// Empty if the object has no such text.
inline std::string_view text_in(const JsonView& object, std::string_view key) {
  const auto found = member_of(object, key);
  return found && found->is_string() ? found->get<std::string_view>() : "";
}

}  // namespace hotsoak::fleet
