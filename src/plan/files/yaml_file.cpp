#include "plan/files/yaml_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>

#include "base/encoding.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "model/record.hpp"
#include "plan/files/yaml_limits.hpp"
#include "plan/request.hpp"

namespace hotsoak {
namespace {

constexpr Bytes largest_file = mebibytes(1);

std::string read_text(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(largest_file.count + 1, '\0');
  if (!file || file.read(text.data(), static_cast<std::streamsize>(text.size())).bad()) {
    throw InputError(fmt::format("cannot read {}: {}; check the path", path.string(),
                                 std::generic_category().message(errno)));
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (text.size() > largest_file.count) {
    throw InputError(fmt::format("{} is over the limit of {}; split it", path.string(),
                                 format_bytes(largest_file)));
  }
  text = with_plain_spaces(to_utf8(text, declared_encoding(text)));
  if (text.find('\0') != std::string::npos)
    throw InputError(
        path.string() +
        " is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8");
  // YAML allows a lone CR as a line end, but yaml-cpp does not.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace

YamlFile::YamlFile(std::filesystem::path path) : path_(std::move(path)) {
  const std::string text = read_text(path_);
  if (trim(text).empty()) throw InputError(path_.string() + " is empty");
  if (lower_case(path_.extension().string()) == ".json" || is_json(text)) {
    root_ = json_.emplace(text, path_.string()).root();
    return;
  }
  try {
    require_yaml_within_limits(text, path_.string());
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    const auto is_content = [](const YAML::Node& document) { return !document.IsNull(); };
    const auto first = std::ranges::find_if(documents, is_content);
    if (first == documents.end()) throw InputError(path_.string() + " is empty");
    const auto second = std::find_if(first + 1, documents.end(), is_content);
    if (second != documents.end())
      throw error_at(*second, "a second YAML document starts here; use one document per file");
    root_ = *first;
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format(
        "{}:{}: not valid YAML: {}; check the indentation (spaces, not tabs) and quotes",
        path_.string(), error.mark.line + 1, error.msg));
  }
}

std::string YamlFile::place_of(const YAML::Node& node) const {
  if (json_) return fmt::format("{}:{}", path_.string(), json_->line_of(node));
  return fmt::format("{}:{}", path_.string(), node.Mark().line + 1);
}

InputError YamlFile::error_at(const YAML::Node& node, std::string_view problem) const {
  return InputError{fmt::format("{}: {}", place_of(node), problem)};
}

InputError YamlFile::unknown_key(const Item& item, std::span<const std::string> known) const {
  return error_at(item.key_node, fmt::format("unknown key '{}'; {}", item.key_node.Scalar(),
                                             suggest(item.key, known)));
}

std::vector<std::string> YamlFile::texts_of(const Item& item) const {
  std::vector<std::string> texts;
  const auto add = [&](const YAML::Node& node) {
    if (!node.IsScalar())
      throw error_at(item.key_node, item.key + " needs a value, or a list of values");
    texts.push_back(node.Scalar());
  };
  if (item.value.IsSequence() && item.value.size() > 0) {
    for (const auto& element : item.value) add(element);
  } else {
    add(item.value);
  }
  return texts;
}

Value YamlFile::value_of(const Item& item, const Option& option) const {
  if (!item.value.IsScalar()) throw error_at(item.key_node, item.key + " needs one value");
  return parse_given(option, item.value.Scalar(),
                     fmt::format("{}: {}", place_of(item.key_node), item.key));
}

double YamlFile::amount_of(const Item& item) const {
  return std::get<double>(
      value_of(item, {.name = "", .kind = OptionKind::real, .least = 1e-9, .most = 1e18}));
}

void YamlFile::check_version(const Item& item, std::string_view kind_of_file) const {
  if (std::get<std::int64_t>(value_of(item, {.name = "version"})) > schema_version) {
    throw error_at(item.key_node,
                   fmt::format("version: this hotsoak reads {} up to version {}; upgrade it",
                               kind_of_file, schema_version));
  }
}

std::vector<YamlFile::Item> YamlFile::items_of(const YAML::Node& mapping,
                                               std::string_view what) const {
  std::vector<Item> items;
  std::set<std::string> taken;
  // Merged mappings are read after the mapping itself, so that its own keys win.
  std::vector<YAML::Node> queue{mapping};
  constexpr std::size_t most_merges = 64;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const YAML::Node current = queue[next];
    if (!current.IsMap())
      throw error_at(current, fmt::format("{} must be lines of 'key: value'", what));
    if (next > most_merges)
      throw error_at(mapping, fmt::format("over {} merges with '<<', the limit; write the keys out",
                                          most_merges));
    std::set<std::string> seen;
    for (const auto& pair : current) {
      const std::string key = canonical_key(pair.first.Scalar());
      if (!seen.insert(key).second)
        throw error_at(pair.first, fmt::format("'{}' is given twice; keep one", key));
      if (key == "<<" && pair.second.IsSequence()) {
        for (const auto& merged : pair.second) queue.push_back(merged);
      } else if (key == "<<") {
        queue.push_back(pair.second);
      } else if (taken.insert(key).second) {
        items.push_back({.key = key, .key_node = pair.first, .value = pair.second});
      }
    }
  }
  return items;
}

}  // namespace hotsoak
