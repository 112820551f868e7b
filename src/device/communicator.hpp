#pragma once

#include <functional>
#include <vector>

#include "base/errors.hpp"
#include "device/wire.hpp"
#include "model/case_error.hpp"

namespace hotsoak {

/// What the processes of one case say to each other. Rank 0 leads. Whichever fails, the leader
/// hears of it as a CaseError and dismisses the rest, so that none is left waiting.
class Communicator {
 public:
  /// Thrown in a follower that was waiting when the case ended.
  struct Dismissed : std::exception {};

  /// Of a case that has one process.
  Communicator() = default;
  explicit Communicator(Wire& wire) : wire_(&wire) {}

  [[nodiscard]] std::size_t rank() const { return wire_ == nullptr ? 0 : wire_->rank(); }
  [[nodiscard]] std::size_t size() const { return wire_ == nullptr ? 1 : wire_->size(); }
  [[nodiscard]] bool leads() const { return rank() == 0; }
  /// Null unless they are the launcher's ranks.
  [[nodiscard]] Ranks* ranks() const { return ranks_; }
  void set_ranks(Ranks& ranks) { ranks_ = &ranks; }

  /// Every rank calls these. Each gets the bytes that `root` gave.
  std::string broadcast(std::size_t root, const std::string& bytes);
  template <class Plain>
  Plain broadcast_value(std::size_t root, Plain value) {
    broadcast(root, {reinterpret_cast<const char*>(&value), sizeof value})
        .copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  void barrier() { broadcast(0, ""); }
  /// For freeing what only all the ranks together can. It is never called if one of them is lost.
  void at_dismissal(std::function<void()> action) { farewells_.push_back(std::move(action)); }

  /// The leader's side. It waits for each follower for `patience`.
  void set_patience(Seconds patience) { patience_ = patience; }
  void tell_all(const std::string& text);
  std::vector<std::string> hear_all();
  void dismiss();
  /// Whether a follower has died or stalled, after which nothing more can be done together.
  [[nodiscard]] bool is_broken() const { return broken_; }

  /// A follower's side. `leave` answers Dismissed.
  std::string hear_leader();
  void answer(const std::string& text = "");
  void report(Outcome outcome, const std::string& reason);
  void leave();

 private:
  std::string next_from(std::size_t from);
  void say_farewells();

  Wire* wire_ = nullptr;
  Ranks* ranks_ = nullptr;
  Seconds patience_{60};
  bool broken_ = false;
  std::vector<std::function<void()>> farewells_;
};

}  // namespace hotsoak
