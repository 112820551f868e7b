#include "plan/files/json_document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <vector>

#include "base/errors.hpp"
#include "plan/files/yaml_limits.hpp"

namespace hotsoak {
namespace {

/// All handles to a node share its tag, so the tag's address identifies the node.
const void* identity_of(const YAML::Node& node) { return &node.Tag(); }

/// The parser's message without its prefix, and without its quotation of the input.
std::string_view cause_in(std::string_view message) {
  message = message.substr(0, message.find("; last read"));
  const std::size_t dash = message.find(" - ");
  return message.substr(dash == std::string_view::npos ? message.find(' ') + 1 : dash + 3);
}

}  // namespace

class JsonDocument::Builder final : public nlohmann::json::json_sax_t {
 public:
  Builder(JsonDocument& document, const std::string& text, std::string_view name)
      : document_(&document), text_(text), name_(name), stream_(text) {}

  void parse() {
    nlohmann::json::sax_parse(stream_, this, nlohmann::json::input_format_t::json,
                              /*strict=*/true, /*ignore_comments=*/true);
  }

  bool null() override { return add(YAML::Node(YAML::NodeType::Null)); }
  bool boolean(bool value) override { return add(YAML::Node(value)); }
  bool number_integer(std::int64_t value) override { return add(YAML::Node(value)); }
  bool number_unsigned(std::uint64_t value) override { return add(YAML::Node(value)); }
  bool number_float(double /*value*/, const std::string& text) override {
    return add(YAML::Node(text));
  }
  bool string(std::string& text) override { return add(YAML::Node(text)); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool key(std::string& text) override {
    key_.reset(YAML::Node(text));
    document_->lines_[identity_of(key_)] = current_line();
    return true;
  }

  bool start_object(std::size_t /*size*/) override { return open(YAML::NodeType::Map); }
  bool end_object() override { return close(); }
  bool start_array(std::size_t /*size*/) override { return open(YAML::NodeType::Sequence); }
  bool end_array() override { return close(); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    refuse(fmt::format("not valid JSON: {}; check the commas and quotes", cause_in(error.what())));
  }

 private:
  /// The line of the token that the parser has just read.
  std::size_t current_line() {
    // The last character that it took may be the line end after a number, so that one is left out.
    const auto taken =
        static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    for (; counted_ + 1 < taken; ++counted_) line_ += text_[counted_] == '\n' ? 1U : 0U;
    return line_;
  }

  [[noreturn]] void refuse(std::string_view problem) {
    throw InputError(fmt::format("{}:{}: {}", name_, current_line(), problem));
  }

  bool add(const YAML::Node& node) {
    document_->lines_[identity_of(node)] = current_line();
    if (open_.empty()) {
      document_->root_.reset(node);
    } else if (open_.back().IsMap()) {
      open_.back().force_insert(key_, node);
    } else {
      open_.back().push_back(node);
    }
    return true;
  }

  bool open(YAML::NodeType::value type) {
    if (open_.size() == deepest_nesting)
      refuse(fmt::format("it is nested over {} deep, the limit", deepest_nesting));
    const YAML::Node node(type);
    add(node);
    open_.push_back(node);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  JsonDocument* document_;
  std::string_view text_;
  std::string_view name_;
  std::istringstream stream_;
  /// The line that the character at `counted_` is on.
  std::size_t line_ = 1;
  std::size_t counted_ = 0;
  /// The arrays and objects that have not ended yet, outermost first.
  std::vector<YAML::Node> open_;
  YAML::Node key_;
};

JsonDocument::JsonDocument(const std::string& text, const std::string& name) {
  Builder(*this, text, name).parse();
}

std::size_t JsonDocument::line_of(const YAML::Node& node) const {
  const auto found = lines_.find(identity_of(node));
  return found == lines_.end() ? 1 : found->second;
}

bool is_json(const std::string& text) {
  std::istringstream stream(text);
  return nlohmann::json::accept(stream);
}

}  // namespace hotsoak
