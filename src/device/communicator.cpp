#include "device/communicator.hpp"

#include "base/text.hpp"
#include "model/case_error.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace hotsoak {
namespace {

/// The first letter of each message.
constexpr char data = 'd';
constexpr char error = 'e';
constexpr char dismissal = 'x';

/// A Wire carries only text, so bytes are sent as hex.
std::string to_hex(const std::string& bytes) {
  return fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(bytes)), ""));
}

std::string from_hex(const std::string& digits) {
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2)
    bytes += static_cast<char>(std::stoi(digits.substr(at, 2), nullptr, 16));
  return bytes;
}

}  // namespace

std::string Communicator::broadcast(std::size_t root, const std::string& bytes) {
  if (!leads()) {
    answer(rank() == root ? to_hex(bytes) : "");
    return from_hex(hear_leader());
  }
  std::vector<std::string> given = hear_all();
  given.front() = to_hex(bytes);
  tell_all(given.at(root));
  return from_hex(given.at(root));
}

std::vector<std::string> Communicator::gather(const std::string& bytes) {
  if (!leads()) {
    answer(to_hex(bytes));
    return {};
  }
  std::vector<std::string> given = hear_all();
  std::ranges::transform(given, given.begin(), from_hex);
  given.front() = bytes;
  return given;
}

std::vector<std::string> Communicator::all_gather(const std::string& bytes) {
  std::vector<std::string> given = gather(bytes);
  if (!leads()) {
    given = split(hear_leader(), ',');
    std::ranges::transform(given, given.begin(), from_hex);
    return given;
  }
  tell_all(fmt::format("{}", fmt::join(given | std::views::transform(to_hex), ",")));
  return given;
}

void Communicator::tell_all(const std::string& text) {
  for (std::size_t to = 1; to < size(); ++to) wire_->send(to, data + text);
}

std::vector<std::string> Communicator::hear_all() {
  std::vector<std::string> answers(1);
  for (std::size_t from = 1; from < size(); ++from) {
    const std::string text = next_from(from);
    if (text.front() == error) {
      const std::size_t gap = text.find(' ');
      throw CaseError(parse_outcome(text.substr(1, gap - 1)),
                      fmt::format("on {}:{}", wire_->name_of(from), text.substr(gap)), from);
    }
    answers.push_back(text.substr(1));
  }
  return answers;
}

void Communicator::dismiss() {
  if (broken_) return;
  for (std::size_t to = 1; to < size(); ++to) wire_->send(to, {dismissal});
  // Skip any answers that an error left unread.
  for (std::size_t from = 1; from < size(); ++from) {
    while (next_from(from).front() != dismissal) {
    }
  }
  say_farewells();
}

std::string Communicator::hear_leader() {
  const std::string text = next_from(0);
  if (text.front() == dismissal) throw Dismissed();
  return text.substr(1);
}

void Communicator::answer(const std::string& text) { wire_->send(0, data + text); }

void Communicator::report(Outcome outcome, const std::string& reason) {
  wire_->send(0, fmt::format("{}{} {}", error, name_of(outcome), reason));
}

void Communicator::await_dismissal() {
  for (;;) hear_leader();
}

void Communicator::leave() {
  wire_->send(0, {dismissal});
  say_farewells();
}

std::string Communicator::next_from(std::size_t from) {
  broken_ = true;
  Seconds waited{};
  // Only the leader times out here. A follower's parent process enforces its deadline.
  for (Stopwatch lap; !leads() || waited < timeout_; lap.restart()) {
    if (auto text = wire_->try_receive(from)) {
      broken_ = false;
      return std::move(*text);
    }
    // A longer lap means that the process was suspended, which does not count as waiting.
    waited += std::min(lap.elapsed(), Seconds(0.3));
  }
  throw CaseError(Outcome::hung, fmt::format("{} was silent for {}", wire_->name_of(from),
                                             format_duration(waited)));
}

void Communicator::say_farewells() {
  const std::vector<std::function<void()>> farewells = std::exchange(dismissal_actions_, {});
  for (const auto& action : std::views::reverse(farewells)) action();
}

}  // namespace hotsoak
