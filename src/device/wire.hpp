#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/units.hpp"
#include "device/collective.hpp"
#include "device/endpoint.hpp"

namespace hotsoak {

/// Memory of rank 1 that rank 0 reaches by one-sided operations.
class Window {
 public:
  Window() = default;
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  Window(Window&&) = delete;
  Window& operator=(Window&&) = delete;
  virtual ~Window() = default;

  /// Copies in operations of `piece` bytes each, and returns when all have arrived.
  virtual void move(std::span<std::byte> own, Bytes offset, Bytes piece, bool writes) = 0;
  /// Orders the owner's loads and stores against the other rank's operations.
  virtual void synchronise() = 0;
  /// Every rank calls it.
  virtual void close() = 0;
};

/// Carries messages between the leader of a case (rank 0) and each of its other processes.
class Wire {
 public:
  Wire() = default;
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  Wire(Wire&&) = delete;
  Wire& operator=(Wire&&) = delete;
  virtual ~Wire() = default;

  [[nodiscard]] virtual std::size_t rank() const = 0;
  [[nodiscard]] virtual std::size_t size() const = 0;
  /// A name for messages, such as `cuda:1` or `rank 1 on node02`.
  [[nodiscard]] virtual std::string name_of(std::size_t rank) const = 0;
  virtual void send(std::size_t to, const std::string& text) = 0;
  /// Returns a message if one arrives within a short wait. Throws CaseError if the sender has gone.
  virtual std::optional<std::string> try_receive(std::size_t from) = 0;
};

/// The ranks of the launcher's job, joined by MPI. Calls throw CaseError.
class Ranks : public Wire {
 public:
  /// `Open MPI v5.0.8`.
  [[nodiscard]] virtual std::string library() const = 0;
  [[nodiscard]] virtual std::size_t hosts() const = 0;
  /// Sends and receives through whichever ports the library chooses.
  virtual std::unique_ptr<Endpoint> endpoint() = 0;
  /// Starts an all-reduce of fp32 and returns at once. Every rank starts the same ones, in order.
  virtual void start_sum(View in, View out) = 0;
  /// Moves the sums along, which MPI does only when it is called. Returns whether all are done.
  virtual bool advance_sums() = 0;
  /// Every rank calls these three.
  virtual std::shared_ptr<Window> expose(std::span<std::byte> own) = 0;
  virtual void collective(CollectiveKind kind, View in, View out) = 0;
  virtual void leave() = 0;
};

}  // namespace hotsoak
