#include "cli/surroundings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <thread>

#include "base/text.hpp"
#include "platform/environment.hpp"
#include "platform/scratch_file.hpp"
#include "platform/system_files.hpp"
#include "support/cases.hpp"

namespace hotsoak::test {
namespace {

namespace fs = std::filesystem;

fs::path own_group(const std::string& controller) {
  const fs::path mounts = "/sys/fs/cgroup";
  fs::path unified;
  for (const std::string& line : split(text_of("/proc/self/cgroup"), '\n')) {
    const std::vector<std::string> parts = split(line, ':');
    if (parts.size() != 3) continue;
    const fs::path own = fs::path(parts[2]).relative_path();
    if (parts[1].empty()) {
      unified = (fs::exists(mounts / "unified") ? mounts / "unified" : mounts) / own;
    } else if (parts[1] == controller) {
      return mounts / controller / own;
    }
  }
  return unified;
}

}  // namespace

bool succeeds(const std::string& command) {
  const ScratchFile said;
  const auto status =
      ChildProcess("/bin/sh", {"sh", "-c", command}, {}, said.descriptor()).wait(Seconds(120));
  return status && status->signal == 0 && status->code == 0;
}

std::string in_quotes(const fs::path& path) { return '\'' + path.string() + '\''; }

std::vector<std::string> files_under(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::recursive_directory_iterator(folder, ignored)) {
    if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(folder));
  }
  std::ranges::sort(names);
  return names;
}

bool can_mount() { return succeeds(after_mounting("mount -t tmpfs none /dev/shm") + " true"); }

std::string after_mounting(const std::string& command) {
  return fmt::format(R"(unshare -rm sh -c '{} && exec "$@"' sh)", command);
}

std::string one_core() { return fmt::format(" --cpu-list {} ", small_cpu().cpus.back()); }

SmallDisk::SmallDisk(Bytes size)
    : holder_(find_on_path("unshare"),
              {"unshare", "-rm", "sh", "-c",
               fmt::format(R"(mount -t tmpfs -o size={} none "$0" && mkdir "$0/disk" && cat <&3)",
                           size.count),
               mount_point_.path()}),
      path_(fmt::format("/proc/{}/root{}/disk", holder_.pid(), mount_point_.path().string())) {
  for (std::error_code ignored; !fs::exists(path_, ignored);) {
    if (holder_.wait(Seconds(0.005))) throw std::runtime_error("cannot mount a tmpfs");
  }
}

void SmallDisk::fill() const { succeeds("cat /dev/zero >" + in_quotes(path_ / "../filler")); }

void SmallDisk::free() const { fs::remove(path_ / "../filler"); }

ControlGroup::ControlGroup(const std::string& controller) {
  const fs::path own = own_group(controller);
  std::string name = own / "hotsoak-test-XXXXXX";
  if (!own.empty() && mkdtemp(name.data()) != nullptr) path_ = name;
}

ControlGroup::~ControlGroup() {
  // It is busy until the last of its processes has gone.
  for (const Stopwatch waited;
       !path_.empty() && rmdir(path_.c_str()) != 0 && waited.elapsed() < Seconds(10);)
    std::this_thread::sleep_for(Seconds(0.01));
}

bool ControlGroup::set(const std::string& file, const std::string& value) const {
  return !path_.empty() && (std::ofstream(path_ / file) << value << std::flush).good();
}

std::string ControlGroup::parents(const std::string& file) const {
  return text_of(path_.parent_path() / file);
}

std::string ControlGroup::prefix() const {
  return R"(sh -c 'echo $$ >"$0" && exec "$@"' )" + in_quotes(path_ / "cgroup.procs");
}

Underway::Underway(const std::string& cases, const std::string& options, const std::string& prefix)
    : Program("check --profile suite.yaml --verbose" + one_core() + options,
              "env TMPDIR=tmp " + prefix, [&](const ScratchFolder& scratch) {
                scratch.write("suite.yaml",
                              "settings: {iterations: 1}\ncases: [fill, " + cases + "]");
                fs::create_directory(scratch.path() / "tmp");
                for (const std::string real : {"proc/self", "sys/fs"}) {
                  fs::create_directories((scratch.path() / "root" / real).parent_path());
                  fs::create_symlink('/' + real, scratch.path() / "root" / real);
                }
              }) {
  await("sample 2,");
}

void Underway::meanwhile(const std::function<void()>& action) const {
  kill(-pid(), SIGSTOP);
  action();
  kill(-pid(), SIGCONT);
}

Document Underway::saved() {
  exit_code();
  return Document::parse(folder().read("out.json"));
}

std::vector<std::string> outcomes_in_journal(const fs::path& file) {
  std::vector<std::string> lines = split(text_of(file), '\n');
  // Only the last may be cut.
  if (!Document::accept(lines.back())) lines.pop_back();
  std::vector<std::string> outcomes;
  for (const std::string& line : lines) {
    if (const Document entry = Document::parse(line); entry.at("type") == "record")
      outcomes.push_back(entry.at("outcome"));
  }
  return outcomes;
}

std::string text_of(const fs::path& file) { return SystemFiles("/").text(file).value_or(""); }

}  // namespace hotsoak::test
