#include <gmock/gmock.h>

#include "plan/files/baseline_file.hpp"
#include "plan/files/suite.hpp"
#include "support/scratch.hpp"

namespace hotsoak::test {
namespace {

Suite suite_from(const std::string& text, const char* name = "s.json") {
  const ScratchFolder folder;
  folder.write(name, text);
  return read_suite(folder.path() / name);
}

TEST(JsonFiles, TakeWhatOnlyJsonAllowsUnderAnyName) {
  const std::string text =
      "{\n\t\"description\"\n\t: \"\\ud83d\\udd25\",\n"
      R"("cases": [{"workload": "heat", "alpha": 1.50e-2, "grid_size": [8, 16]}]})";
  for (const char* name : {"s.json", "s.yaml"}) {
    const GivenOptions options = suite_from(text, name).entries.at(0).options;
    EXPECT_THAT(options.at("alpha").values, testing::ElementsAre("1.50e-2"));
    EXPECT_THAT(options.at("grid_size").values, testing::ElementsAre("8", "16"));
  }
  EXPECT_EQ(suite_from("\ufeff// ours\r\n{\"cases\": [\"fft\"]}\r\n").entries.size(), 1U);
}

TEST(JsonFiles, ABaselineDecodesEscapesAndKnowsItsLines) {
  const ScratchFolder folder;
  folder.write("b.json", R"({"models": [{"model": "\ud83d\udd25\u00e9", "rates": [
{"workload": "gemm", "rate": 5, "unit": "GFLOP/s"}]}]})");
  const ModelBaseline model = read_baseline(folder.path() / "b.json").models.at(0);
  EXPECT_EQ(model.names.at(0), "🔥é");
  EXPECT_THAT(model.rates.at(0).origin, testing::EndsWith("b.json:2"));
}

TEST(JsonFiles, ErrorsGiveTheFileAndTheLine) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"{\"cases\": [\n\"fft\",\n\"gemn\"]}", "s.json:3: unknown workload"},
           {"{\"cases\": [\n7\n]}", "s.json:2: unknown workload"},
           {"{\"cases\": [\n{\n\"m\": 1}]}", "s.json:2: this case names no workload"},
           {"{\"cases\": [\"fft\"],\n\"cases\": []}", "s.json:2: 'cases' is given twice"},
           {"{\n\"cases\": [{\"workload\": \"gemm\", \"m\": null}]}", "s.json:2: m needs a value"},
           {"{\"cases\": [\"fft\"]\n\"version\": 1}",
            "s.json:2: not valid JSON: unexpected string"},
           {"{\"cases\": [\"fft\"]}\n{}", "s.json:2: not valid JSON"},
           {"{\n\"version\": 1e999}", "s.json:2: not valid JSON: number overflow"},
           {std::string(100'000, '['), "s.json:1: it is nested over 64 deep"},
           {std::string(2'000'000, ' '), "over the limit of 1MiB"},
           {std::string("{\0}\0", 4), "UTF-16 with a byte-order mark"},
           {"\n", "s.json is empty"}})
    EXPECT_THAT(refusal_of([&] { suite_from(text); }), testing::HasSubstr(message));
}

}  // namespace
}  // namespace hotsoak::test
