#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "base/options.hpp"
#include "plan/files/json_document.hpp"

namespace hotsoak {

/// A YAML or JSON file that a person wrote. It is read as JSON if it is valid JSON or its name ends
/// in `.json`. Every error is an InputError with the file and the line.
class YamlFile {
 public:
  struct Item {
    /// As `canonical_key` gives it.
    std::string key;
    YAML::Node key_node;
    YAML::Node value;
  };

  explicit YamlFile(std::filesystem::path path);

  [[nodiscard]] const YAML::Node& root() const { return root_; }
  /// The node's file and line: `suite.yaml:12`.
  [[nodiscard]] std::string place_of(const YAML::Node& node) const;
  [[nodiscard]] InputError error_at(const YAML::Node& node, std::string_view problem) const;

  /// The items of a mapping, with `<<` merged in. A key given twice is an error.
  [[nodiscard]] std::vector<Item> items_of(const YAML::Node& mapping, std::string_view what) const;

  [[nodiscard]] InputError unknown_key(const Item& item, std::span<const std::string> known) const;
  /// The item's value, or each value of its list.
  [[nodiscard]] std::vector<std::string> texts_of(const Item& item) const;
  /// Parses the item's value as the option's. A list is an error.
  [[nodiscard]] Value value_of(const Item& item, const Option& option) const;
  /// The item's value, which must be a finite number above zero.
  [[nodiscard]] double amount_of(const Item& item) const;
  /// Refuses a `version` that is newer than this program.
  void check_version(const Item& item, std::string_view kind_of_file) const;

 private:
  std::filesystem::path path_;
  std::optional<JsonDocument> json_;
  YAML::Node root_;
};

}  // namespace hotsoak
