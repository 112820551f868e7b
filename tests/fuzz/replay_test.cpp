// The harnesses without libFuzzer: on the kept inputs, and on seeded ones.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "base/property.hpp"
#include "fuzz/harness.hpp"
#include "model/host_list.hpp"
#include "results/read/cells.hpp"
#include "results/write/csv_cell.hpp"

namespace hotsoak::test::fuzz {
namespace {

const std::filesystem::path inputs = HOTSOAK_SOURCE_DIR "/tests/fuzz/inputs";

class Replay : public testing::TestWithParam<Harness> {
 protected:
  /// By their names, each of which starts with `read-` or `refused-`.
  [[nodiscard]] std::map<std::string, std::string> kept_inputs() const {
    std::map<std::string, std::string> kept;
    for (const auto& file : std::filesystem::directory_iterator(inputs / GetParam().name))
      kept[file.path().filename()] = folder_.read(file.path());
    return kept;
  }

  [[nodiscard]] bool reads(std::string_view input) const { return GetParam().take(input, folder_); }

 private:
  ScratchFolder folder_;
};

TEST_P(Replay, KeptInputsAreReadOrRefusedAsTheirNamesSay) {
  for (const auto& [name, content] : kept_inputs()) {
    SCOPED_TRACE(name);
    EXPECT_TRUE(name.starts_with(reads(content) ? "read-" : "refused-"));
  }
}

TEST_P(Replay, ItsPropertiesHoldOfSeededChangesToThem) {
  std::vector<std::string> seeds;
  for (const auto& [name, content] : kept_inputs()) {
    if (name.starts_with("read-")) seeds.push_back(content);
  }
  ASSERT_FALSE(seeds.empty());
  expect_property([&] {
    std::string input = *rc::gen::elementOf(seeds);
    const auto seed = *rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>());
    if (seed % 4 == 0) {
      input.erase(seed / 4 % input.size(), *rc::gen::inRange<std::size_t>(1, 9));
    } else if (seed % 4 == 1) {
      input[seed / 4 % input.size()] = *rc::gen::arbitrary<char>();
    } else {
      input = with_awkward_word(input, seed);
    }
    static_cast<void>(reads(input));
  });
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Replay, testing::ValuesIn(harnesses().begin(), harnesses().end()),
                         [](const auto& harness) { return std::string(harness.param.name); });

std::string text_of(const std::string& letters) {
  return *rc::gen::container<std::string>(rc::gen::elementOf(letters));
}

TEST(Property, HostsSurviveFoldingIntoAList) {
  expect_property([] {
    std::set<std::string> hosts;
    for (int count = *rc::gen::inRange(1, 60); count > 0; --count)
      hosts.insert(fmt::format("{}{:0{}}", *rc::gen::element<std::string>("n", "r1n", ""),
                               *rc::gen::inRange(0, 120), *rc::gen::inRange(1, 4)));
    const auto names = expand_host_list(host_list_of({hosts.begin(), hosts.end()}));
    RC_ASSERT(names.size() == hosts.size());
    RC_ASSERT(std::set(names.begin(), names.end()) == hosts);
  });
}

TEST(Property, TheCellsThatWeWriteAreTheCellsThatWeRead) {
  expect_property([] {
    const std::string one = text_of("a,;\"'");
    const std::string other = text_of("a,;\"'");
    const std::string row = csv_cell(one) + ',' + csv_cell(other);
    fleet::Cells cells;
    RC_ASSERT(cells.split(row, ','));
    RC_ASSERT(std::ranges::equal(cells.all(), std::array{one, other}));
  });
}

TEST(Property, ANumberReadsTheSameWithEitherDecimalMark) {
  expect_property([](double number) {
    std::string text = fmt::format("{}", number);
    RC_ASSERT(fleet::number_in(text, fleet::DecimalMark::point).value() == number);
    std::ranges::replace(text, '.', ',');
    RC_ASSERT(fleet::number_in(text, fleet::DecimalMark::comma).value() == number);
  });
}

}  // namespace
}  // namespace hotsoak::test::fuzz
