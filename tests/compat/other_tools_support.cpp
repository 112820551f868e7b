#include "compat/other_tools_support.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <fstream>
#include <regex>

#include "base/units.hpp"
#include "platform/environment.hpp"
#include "platform/launcher.hpp"

namespace hotsoak::test {

Preparation with_file(const std::string& name, const std::string& content) {
  return [=](const ScratchFolder& folder) { folder.write(name, content); };
}

Preparation with_memory(int gigabytes) {
  const std::string size = std::to_string(gigabytes) + "000000 kB\n";
  return with_file("root/proc/meminfo", "MemTotal: " + size + "MemAvailable: " + size);
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

std::string name_starting(const Program& run, const std::string& start) {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::recursive_directory_iterator(run.folder().path())) {
    const std::string name = file.path().lexically_relative(run.folder().path());
    if (name.starts_with(start)) names.push_back(name);
  }
  if (names.size() != 1)
    throw std::runtime_error(std::to_string(names.size()) + " files start with " + start);
  return names.front();
}

std::string file_starting(const Program& run, const std::string& start) {
  return run.folder().read(name_starting(run, start));
}

Document planned_cases(Program& run) {
  run.exit_code();
  return run.journal().front().at("cases");
}

std::string masked(std::string text) {
  const std::vector<std::pair<std::string, std::string>> rules{
      {R"(\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?)", "TIME"},
      {R"(\w{3} [ \d]\d \d\d:\d\d:\d\d ([\w-]+)\[\d+\])", "TIME $1[PID]"},
      {R"(_\d{8}_\d{6}\.)", "_TIME."},
      {R"(Journal: \S+)", "Journal: PATH"},
      {"run_id=[0-9a-f]{8}", "run_id=ID"},
      {"(^|[\n =_,])" + node_name() + "(?=[\n ,_.])", "$1HOST"},
      {"x86_64|aarch64", "ARCH"},
      {R"(threading: .*)", "threading: THREADS"},
      {R"(node \S+, CPUs: .*)", "node NODE, CPUs: CPUS"},
      // A runtime has up to three decimals.
      {R"((runtime_s=|(float\d+|complex\d+|TF32),\d+,)\d+\.\d{1,3}(?=[ ,]))", "$1SECONDS"},
      {R"(\d+\.\d{5,}(e-\d+)?)", "REAL"},
      {R"(\d+\.\d{4})", "N.dddd"},
      {R"(\d+\.\d{3})", "N.ddd"},
      {R"(\d+\.\d{2})", "N.dd"},
      {R"(\d+\.\d)", "N.d"},
      // Columns are as wide as their figures.
      {R"( +N\.d)", " N.d"},
      {R"((/s|UPS) +\|)", "$1 |"}};
  for (const auto& [pattern, replacement] : rules)
    text = std::regex_replace(text, std::regex(pattern), replacement);
  return text;
}

std::string structure_of(const std::string& json) {
  std::string text;
  const auto flat = nlohmann::ordered_json::parse(json).flatten();
  for (const auto& [path, value] : flat.items()) text += path + ' ' + value.type_name() + '\n';
  return text;
}

Document json_after_tables(const std::string& output) {
  return Document::parse(output.substr(output.find("\n{\n")));
}

std::string table_in(const std::string& output) {
  const std::string table = output.substr(0, output.find("\n\n") + 1);
  return std::regex_replace(masked(std::regex_replace(table, std::regex("  +"), "|")),
                            std::regex(R"((IOPS|Threads): \d+)"), "$1: N");
}

void expect_golden(const std::string& name, const std::string& text) {
  const std::string path = HOTSOAK_SOURCE_DIR "/tests/compat/golden/" + name;
  if (environment_variable("HOTSOAK_UPDATE_GOLDEN")) std::ofstream(path) << text;
  std::ostringstream expected;
  expected << std::ifstream(path).rdbuf();
  EXPECT_FALSE(text.empty()) << name;
  EXPECT_EQ(text, expected.str()) << name;
}

OwnLogs::OwnLogs() : socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  (folder_.path() / "log").string().copy(std::data(address.sun_path), sizeof address.sun_path - 1);
  if (bind(socket_.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw_errno("cannot make the test's socket");
  // A socket holds only a few messages.
  reader_ = std::jthread([this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(Seconds(0.01))) drain();
  });
}

Preparation OwnLogs::in_place(bool with_kernel_log) const {
  return [this, with_kernel_log](const ScratchFolder& folder) {
    std::filesystem::create_directories(folder.path() / "root/dev");
    std::filesystem::create_symlink(folder_.path() / "log", folder.path() / "root/dev/log");
    if (with_kernel_log) folder.write("root/dev/kmsg", "");
  };
}

void OwnLogs::drain() {
  const std::scoped_lock lock(guard_);
  std::array<char, 8192> text{};
  for (ssize_t length = 0; (length = recv(socket_.number(), text.data(), text.size(), 0)) > 0;)
    messages_.emplace_back(text.data(), static_cast<std::size_t>(length));
}

std::vector<std::string> OwnLogs::messages() {
  drain();
  const std::scoped_lock lock(guard_);
  return messages_;
}

}  // namespace hotsoak::test
