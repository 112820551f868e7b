#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "base/errors.hpp"
#include "device/wire.hpp"
#include "model/case_error.hpp"

namespace hotsoak {

/// Messages between the processes of one case. Rank 0 is the leader and the others are followers.
/// If any process fails, the leader gets a CaseError and dismisses the followers, so none waits
/// forever.
class Communicator {
 public:
  /// Thrown in a follower that was waiting when the case ended.
  struct Dismissed : std::exception {};

  /// For a case that has only one process.
  Communicator() = default;
  explicit Communicator(Wire& wire) : wire_(&wire) {}

  [[nodiscard]] std::size_t rank() const { return wire_ == nullptr ? 0 : wire_->rank(); }
  [[nodiscard]] std::size_t size() const { return wire_ == nullptr ? 1 : wire_->size(); }
  [[nodiscard]] bool leads() const { return rank() == 0; }
  /// The MPI ranks behind this team. Null if the processes are not MPI ranks.
  [[nodiscard]] Ranks* ranks() const { return ranks_; }
  void set_ranks(Ranks& ranks) { ranks_ = &ranks; }

  /// Every rank must call these. Each rank receives the bytes that `root` passed.
  std::string broadcast(std::size_t root, const std::string& bytes);
  template <class Plain>
  Plain broadcast_value(std::size_t root, Plain value) {
    broadcast(root, {reinterpret_cast<const char*>(&value), sizeof value})
        .copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  /// Each rank's bytes. Only the leader gets them; the others get an empty list.
  std::vector<std::string> gather(const std::string& bytes);
  template <class Plain>
  std::vector<Plain> gather_values(const Plain& own) {
    std::vector<Plain> values;
    for (const std::string& bytes : gather({reinterpret_cast<const char*>(&own), sizeof own}))
      bytes.copy(reinterpret_cast<char*>(&values.emplace_back()), sizeof own);
    return values;
  }
  /// Whether it is true on any rank.
  bool any(bool own) {
    return broadcast_value(0, std::ranges::count(gather(own ? "1" : "0"), "1") > 0);
  }
  /// Each rank's bytes, for every rank.
  std::vector<std::string> all_gather(const std::string& bytes);
  void barrier() { broadcast(0, ""); }
  /// Registers a clean-up that all ranks must run together. It is skipped if a rank is lost.
  void at_dismissal(std::function<void()> action) {
    dismissal_actions_.push_back(std::move(action));
  }

  /// The leader's calls. The leader waits up to `timeout` for each follower.
  void set_timeout(Seconds timeout) { timeout_ = timeout; }
  [[nodiscard]] Seconds timeout() const { return timeout_; }
  void tell_all(const std::string& text);
  std::vector<std::string> hear_all();
  void dismiss();
  /// Whether a follower has died or stalled. If so, the team cannot be used again.
  [[nodiscard]] bool is_broken() const { return broken_; }

  /// A follower's calls. After catching Dismissed, a follower calls `leave`.
  std::string hear_leader();
  void answer(const std::string& text = "");
  void report(Outcome outcome, const std::string& reason);
  /// For an error that the leader meets too, and reports better. It throws Dismissed.
  [[noreturn]] void await_dismissal();
  void leave();

 private:
  std::string next_from(std::size_t from);
  void say_farewells();

  Wire* wire_ = nullptr;
  Ranks* ranks_ = nullptr;
  Seconds timeout_{60};
  bool broken_ = false;
  std::vector<std::function<void()>> dismissal_actions_;
};

}  // namespace hotsoak
