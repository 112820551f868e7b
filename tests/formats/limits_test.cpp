// Input past each limit of docs/reference/suites.md, given to the real program under caps on memory
// and time.

// The rarer limits are: 64 merges with << into one mapping; CPU numbers up to 65,535; host names of
// 255 characters; 500,000 prefixes in a capture; 50,000,000 values in a JSON result, and 20,000
// keys in one object; 1,000,000 values in a safetensors header.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/program.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;

struct Trial {
  std::string name;
  std::string arguments;
  /// Shell text. What it prints is the program's standard input.
  std::string input;
  std::string says;
  std::size_t mebibytes = 512;
};

/// `repeat N TEXT` prints the text that many times on one line. `idx` stores a set of images.
Program run_capped(const Trial& trial) {
  return Program(trial.arguments, "bash capped.sh", [&](const ScratchFolder& folder) {
    folder.write("capped.sh", fmt::format(R"(
repeat() {{ yes -- "$2" | head -n "$1" | tr -d '\n'; }}
idx() {{ printf '\0\0\10\1\0\0\0\1\0' >train-labels-idx1-ubyte; cat >train-images-idx3-ubyte; }}
{{ {}
}} 2>/dev/null | (
  # A trial that writes files has to finish them first.
  [[ $* == *' -' || $* == *stdin* ]] || cat
  ulimit -v {} -t 20 && exec "$@"
))",
                                          trial.input, trial.mebibytes * 1024));
  });
}

const std::string suite = "run --device cpu --dry-run --config /dev/stdin";
const std::string baseline = "run fill --device cpu --dry-run --baseline /dev/stdin";
const std::string images = "run train-cnn --device cpu --dry-run --data .";
const std::string weights = "run infer --device cpu --dry-run --model gpt2 --weights w";
const std::string one_run = "'" HOTSOAK_SOURCE_DIR "/tests/results/data/first_format.csv'";
const std::string header = "echo hostname,gpu,gpu_model,benchmark,dtype,mean,unit";
const std::string laughs = R"sh(echo 'description: ['; echo '&a0 lol,'
for i in {1..30}; do echo "&a$i [$(repeat 9 "*a$((i - 1)), ")],"; done; echo ']')sh";

const std::vector<Trial> past_limits{
    {"YamlSize", suite, "yes", "over the limit of 1MiB"},
    {"YamlNesting", suite, "repeat 1000000 '['", "nested over 64 deep, the limit"},
    {"YamlLaughs", suite, laughs, "over the limit of 1000000 values"},
    {"BaselineLaughs", baseline, laughs, "over the limit of 1000000 values"},
    {"ConfigLaughs", "torch-hammer --config /dev/stdin", laughs, "the limit of 1000000 values"},
    {"YamlAliasesOfALongText", suite,
     "echo \"cases: [{workload: gemm, m: [&a $(repeat 400000 1), $(repeat 100000 '*a,')]}]\"",
     "over the limit of 64MiB"},
    {"YamlMerges", suite, "echo \"cases: [&a {workload: fft}, {<<: [$(repeat 65 '*a,')]}]\"",
     "over 64 merges with '<<', the limit"},
    {"Sweep",
     "run gemm --device cpu --dry-run $(for k in m n k batch; do echo --$k $(seq -s, 999); done)",
     ":", "996005996001 cases and the limit is 20000"},
    {"SweepsTogether", suite,
     "echo \"cases: [&a {workload: gemm, m: [$(seq -s, 50)], n: [$(seq -s, 50)]}, $(repeat 5000 "
     "'*a,')]\"",
     "cases and the limit is 20000"},
    {"CpuNumber",
     "run fill --device cpu --cpu-list $(yes 0-65535, | head -9999 | tr -d '\\n')0-65536", ":",
     "CPU 65536 is over the limit of 65535"},
    {"HostList", "report --expect-hosts 'n[0-999999999999999999][1-99]' " + one_run, ":",
     "more than 1000000 hosts, the limit"},
    {"HostName",
     "report --expect-hosts \"n[0-999999]$(yes [1] | head -300 | tr -d '\\n')\" " + one_run, ":",
     "over 255 characters, the limit"},
    {"NodeMap", "report --node-map /dev/stdin " + one_run, "echo host,rack; yes 'n[1-1000],r'",
     "more than 1000000 hosts, the limit"},
    {"Line", "report /dev/zero", ":", "the line is over the limit of 256MiB", 1024},
    {"Row", "report -", header + "; repeat 2000000 ,", "2: the row is over the limit of 1MiB"},
    {"RowOfManyLines", "report -", header + "; echo 'n1,\"'; while repeat 100000 a; do echo; done",
     "2: the row is over the limit of 1MiB"},
    {"Prefixes", "report -", "seq -f 'n%.0f: a' 99999999", "over 500000 prefixes, the limit", 1024},
    {"JsonNesting", "report -", "echo '{'; yes '['", "nested over 64 deep, the limit"},
    {"JsonNestingBehindAComment", "report -", R"(printf '{"a": /* " */'; repeat 1000000 '[')",
     "nested over 64 deep, the limit"},
    {"JsonKeys", "report -", "echo '{'; seq -f '\"%.0f\": 0,' 99999999",
     "over 20000 keys, the limit"},
    {"JsonValues", "report -", R"sh(echo '{"a": ['; yes "$(repeat 9999 0,)")sh",
     "over 50000000 values, the limit"},
    {"JsonSize", "report -", R"sh(echo '{"a": ['; yes "// $(repeat 65532 a)")sh",
     "the JSON is over the limit of 1GiB", 2048},
    {"IdxItems", images, R"(printf '\0\0\10\3\377\377\377\377\0\0\0\34\0\0\0\34' | idx)",
     "give 1 to 1200000, the limit"},
    {"IdxThatPromisesTheMost", images, R"(printf '\0\0\10\3\0\22\117\200\0\0\0\34\0\0\0\34' | idx)",
     "is cut short"},
    {"IdxThatUnpacksBeyondItsHeader", images,
     R"(head -c 4M /dev/zero | gzip >z
{ printf '\0\0\10\3\0\0\0\1\0\0\0\34\0\0\0\34' | gzip; yes z | head -999 | xargs cat; } | idx)",
     "is longer than its header says"},
    {"SafetensorsHeader", weights, R"(printf '\0\0\0\0\0\1\0\0{' >w)", "over the limit of 16MiB"},
    {"SafetensorsValues", weights,
     R"({ printf '\0\0\0\1\0\0\0\0{"a":'; head -c 16M /dev/zero | tr '\0' '['; } >w)",
     "over 1000000 values in its header, the limit"}};

class Limits : public testing::TestWithParam<Trial> {};

TEST_P(Limits, AreRefusedWithinTheCaps) {
  Program run = run_capped(GetParam());
  EXPECT_EQ(run.exit_code(), 2);
  EXPECT_THAT(run.err(), HasSubstr(GetParam().says));
}

INSTANTIATE_TEST_SUITE_P(Past, Limits, testing::ValuesIn(past_limits),
                         [](const auto& trial) { return trial.param.name; });

const std::vector<Trial> within_limits{
    {"LongestSweep", suite,
     "echo \"cases: [{workload: hash, threads: 1, size: [$(seq -s, 100001 120000)]}]\"",
     "20000 cases"},
    {"LongestSweepThatNoLabelShows", suite,
     "echo \"cases: [{workload: memory, size: 1MiB, passes: [$(seq -s, 20000)]}]\"", "20000 cases"},
    {"TenThousandNodes", "report --expect-hosts 'n[1-10000]' -",
     header + "; seq 10000 | sed 's|.*|n&: n&,0,Made Up,Batched GEMM,float32,100.5,GFLOP/s|'",
     "10000 passed of 10000 hosts"}};

class HonestUses : public testing::TestWithParam<Trial> {};

TEST_P(HonestUses, SucceedWithinTheCaps) {
  Program run = run_capped(GetParam());
  EXPECT_EQ(run.exit_code(), 0) << run.err();
  EXPECT_TRUE(run.out().find(GetParam().says) != std::string::npos);
}

INSTANTIATE_TEST_SUITE_P(Large, HonestUses, testing::ValuesIn(within_limits),
                         [](const auto& trial) { return trial.param.name; });

}  // namespace
}  // namespace hotsoak::test
