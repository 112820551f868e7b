#include "plan/files/yaml_limits.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>
#include <utility>
#include <vector>

#include "base/errors.hpp"
#include "base/units.hpp"

namespace hotsoak {
namespace {

using YAML::anchor_t;
using YAML::Mark;

// An alias counts towards these limits as if it were written out.
constexpr std::size_t most_values = 1'000'000;
constexpr Bytes most_text = mebibytes(64);

struct Extent {
  std::size_t values = 0;
  Bytes text{};
};

class Measurer final : public YAML::EventHandler {
 public:
  explicit Measurer(std::string name) : name_(std::move(name)) {}

  void OnDocumentStart(const Mark& mark) override {
    // At a comma outside any list, yaml-cpp would report empty documents for ever.
    if (std::exchange(document_start_, mark.pos) == mark.pos)
      throw YAML::ParserException(mark, "a stray sign");
    anchored_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const Mark& mark, anchor_t anchor) override { OnScalar(mark, "", anchor, ""); }
  void OnScalar(const Mark& mark, const std::string& /*tag*/, anchor_t anchor,
                const std::string& value) override {
    add(mark, anchored_[anchor] = {.values = 1, .text = {value.size()}});
  }
  void OnAlias(const Mark& mark, anchor_t anchor) override {
    if (!anchored_.contains(anchor)) refuse(mark, "an alias is inside its own anchor");
    add(mark, anchored_[anchor]);
  }

  void OnSequenceStart(const Mark& mark, const std::string& /*tag*/, anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const Mark& mark, const std::string& /*tag*/, anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  [[noreturn]] void refuse(const Mark& mark, std::string_view problem) const {
    throw InputError(fmt::format("{}:{}: {}", name_, mark.line + 1, problem));
  }

  void add(const Mark& mark, Extent extent) {
    total_.values += extent.values;
    total_.text.count += extent.text.count;
    if (total_.values <= most_values && total_.text <= most_text) return;
    refuse(mark, fmt::format("with any aliases written out, it is over the limit of {}",
                             total_.text > most_text ? format_bytes(most_text)
                                                     : fmt::format("{} values", most_values)));
  }

  void open(const Mark& mark, anchor_t anchor) {
    open_.emplace_back(anchor, total_);
    if (open_.size() > deepest_nesting)
      refuse(mark, fmt::format("it is nested over {} deep, the limit", deepest_nesting));
    add(mark, {.values = 1});
  }

  void close() {
    const auto [anchor, before] = open_.back();
    anchored_[anchor] = {.values = total_.values - before.values,
                         .text = {total_.text.count - before.text.count}};
    open_.pop_back();
  }

  std::string name_;
  int document_start_ = -1;
  Extent total_;
  /// The lists and mappings that have not ended yet, each with the total at its start.
  std::vector<std::pair<anchor_t, Extent>> open_;
  /// The size of each finished node, by its anchor. Nodes with no anchor share one unused entry.
  std::map<anchor_t, Extent> anchored_;
};

}  // namespace

void require_yaml_within_limits(const std::string& text, const std::string& name) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  Measurer measurer(name);
  while (parser.HandleNextDocument(measurer)) {
  }
}

}  // namespace hotsoak
