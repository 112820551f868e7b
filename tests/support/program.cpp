#include "support/program.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/text.hpp"
#include "platform/installation.hpp"
#include "platform/system_files.hpp"
#include "platform/topology.hpp"
#include "support/cases.hpp"

namespace hotsoak::test {
namespace {

bool eventually(const std::function<bool()>& holds, Seconds patience) {
  for (const Stopwatch waited; waited.elapsed() < patience;
       std::this_thread::sleep_for(Seconds(0.005))) {
    if (holds()) return true;
  }
  return false;
}

}  // namespace

Program::Program(const std::string& arguments, const std::string& prefix,
                 const std::function<void(const ScratchFolder&)>& set_up) {
  // A machine with no GPU, and so little memory that the default sizes are the smallest.
  folder_.write("root/proc/meminfo", "MemTotal: 500000 kB\nMemAvailable: 400000 kB\n");
  if (set_up) set_up(folder_);
  const std::string script = fmt::format(
      "cd '{}' && export HOTSOAK_SYSTEM_ROOT=\"$PWD/root\" && unset CUDA_VISIBLE_DEVICES && exec "
      ">stdout 2>stderr </dev/null && "
      "exec {} '{}' {}",
      folder_.path().string(), prefix, (installed_folder("bin") / "hotsoak").string(), arguments);
  // An earlier test in this process may have pinned the thread, which the child would inherit.
  bind_thread(small_cpu().cpus);
  pid_ = fork();
  if (pid_ == 0) {
    setsid();
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
}

Program::~Program() {
  if (!exit_code_) kill(pid_, SIGKILL);
  for (const pid_t process : processes()) kill(process, SIGKILL);
  exit_code();
}

int Program::exit_code() {
  if (!exit_code_) {
    int status = 0;
    waitpid(pid_, &status, 0);
    exit_code_ = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
  }
  return *exit_code_;
}

std::string Program::out() {
  exit_code();
  return folder_.read("stdout");
}

std::string Program::err() {
  exit_code();
  return folder_.read("stderr");
}

Document Program::json() { return Document::parse(out()); }

std::vector<Document> Program::journal() const {
  std::vector<Document> lines;
  for (const auto& file : std::filesystem::directory_iterator(folder_.path() / "hotsoak-results")) {
    for (const std::string& line : split(folder_.read(file.path()), '\n')) {
      if (!line.empty()) lines.push_back(Document::parse(line));
    }
  }
  return lines;
}

void Program::await(const std::string& text) const {
  if (!eventually([&] { return folder_.read("stderr").find(text) != std::string::npos; },
                  Seconds(60))) {
    throw std::runtime_error(
        fmt::format("'{}' never appeared in:\n{}", text, folder_.read("stderr")));
  }
}

std::vector<pid_t> Program::processes() const {
  const SystemFiles files("/");
  std::vector<pid_t> found;
  for (const auto& process : files.list("/proc")) {
    const std::string stat = files.text(process / "stat").value_or("");
    if (stat.find(") ") == std::string::npos) continue;
    // After the name: state, parent, group, session.
    const std::vector<std::string> fields = split(stat.substr(stat.rfind(") ") + 2), ' ');
    if (fields[0] != "Z" && fields[3] == std::to_string(pid_)) found.push_back(std::stoi(stat));
  }
  return found;
}

pid_t Program::worker(const std::string& device) const { return child("__worker", device); }

pid_t Program::child(const std::string& role, const std::string& argument) const {
  const std::string words = role + '\0' + argument;
  for (const pid_t process : processes()) {
    const auto command = SystemFiles("/").text(fmt::format("/proc/{}/cmdline", process));
    if (command.value_or("").find(words) != std::string::npos) return process;
  }
  throw std::runtime_error("there is no worker");
}

bool Program::left_nothing() const {
  return eventually([&] { return processes().empty(); }, Seconds(10));
}

std::vector<std::string> outcomes_of(const Document& result) {
  std::vector<std::string> outcomes;
  for (const Document& record : result.at("results")) outcomes.push_back(record.at("outcome"));
  return outcomes;
}

}  // namespace hotsoak::test
