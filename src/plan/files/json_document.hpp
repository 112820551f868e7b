#pragma once

#include <yaml-cpp/yaml.h>

#include <string>
#include <unordered_map>

namespace hotsoak {

/// A JSON text, read by a JSON parser into YAML's nodes so that one reader serves both formats.
class JsonDocument {
 public:
  /// Allows comments. Keeps a key that is given twice, for the reader to refuse. Throws InputError,
  /// with `name` and the line, if the text is not JSON or is nested too deeply.
  JsonDocument(const std::string& text, const std::string& name);

  [[nodiscard]] const YAML::Node& root() const { return root_; }
  /// The line on which one of this document's nodes starts, from 1.
  [[nodiscard]] std::size_t line_of(const YAML::Node& node) const;

 private:
  class Builder;

  YAML::Node root_;
  /// By the identity of each node. Only yaml-cpp's own parser can store a line in a node.
  std::unordered_map<const void*, std::size_t> lines_;
};

/// Whether the text is JSON as the standard defines it.
bool is_json(const std::string& text);

}  // namespace hotsoak
