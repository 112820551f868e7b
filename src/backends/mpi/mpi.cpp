#include <fmt/format.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <set>
#include <thread>
#include <vector>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "device/plugin.hpp"
#include "device/wire.hpp"

namespace hotsoak::mpi {
namespace {

/// MPI counts in int.
constexpr std::size_t most_in_a_call = std::size_t{1} << 30U;

void check(int status, std::string_view call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw CaseError(Outcome::not_run, fmt::format("{} failed: {}", call, text.data()));
}

class MpiWindow : public Window {
 public:
  explicit MpiWindow(std::span<std::byte> own) {
    check(MPI_Win_create(own.data(), static_cast<MPI_Aint>(own.size()), 1, MPI_INFO_NULL,
                         MPI_COMM_WORLD, &window_),
          "MPI_Win_create");
    check(MPI_Win_set_errhandler(window_, MPI_ERRORS_RETURN), "MPI_Win_set_errhandler");
    check(MPI_Win_lock_all(0, window_), "MPI_Win_lock_all");
  }

  void move(std::span<std::byte> own, Bytes offset, Bytes piece, bool writes) override {
    const std::size_t step = std::min<std::size_t>(piece.count, most_in_a_call);
    for (std::size_t at = 0; at < own.size(); at += step) {
      const auto count = static_cast<int>(std::min(step, own.size() - at));
      const auto place = static_cast<MPI_Aint>(offset.count + at);
      check(writes ? MPI_Put(&own[at], count, MPI_BYTE, owner, place, count, MPI_BYTE, window_)
                   : MPI_Get(&own[at], count, MPI_BYTE, owner, place, count, MPI_BYTE, window_),
            writes ? "MPI_Put" : "MPI_Get");
    }
    check(MPI_Win_flush(owner, window_), "MPI_Win_flush");
  }

  void synchronise() override { check(MPI_Win_sync(window_), "MPI_Win_sync"); }

  void close() override {
    check(MPI_Win_unlock_all(window_), "MPI_Win_unlock_all");
    check(MPI_Win_free(&window_), "MPI_Win_free");
  }

 private:
  static constexpr int owner = 1;

  MPI_Win window_ = MPI_WIN_NULL;
};

class World : public Ranks {
 public:
  World() {
    int provided = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "MPI_Init_thread");
    check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
    int size = 0;
    int length = 0;
    Name own{};
    check(MPI_Comm_rank(MPI_COMM_WORLD, &rank_), "MPI_Comm_rank");
    check(MPI_Comm_size(MPI_COMM_WORLD, &size), "MPI_Comm_size");
    check(MPI_Get_processor_name(own.data(), &length), "MPI_Get_processor_name");
    hosts_.resize(static_cast<std::size_t>(size));
    check(MPI_Allgather(own.data(), sizeof own, MPI_CHAR, hosts_.data(), sizeof own, MPI_CHAR,
                        MPI_COMM_WORLD),
          "MPI_Allgather");
  }

  [[nodiscard]] std::size_t rank() const override { return static_cast<std::size_t>(rank_); }
  [[nodiscard]] std::size_t size() const override { return hosts_.size(); }
  [[nodiscard]] std::string name_of(std::size_t rank) const override {
    return fmt::format("rank {} on {}", rank, hosts_.at(rank).data());
  }
  [[nodiscard]] std::size_t hosts() const override {
    return std::set(hosts_.begin(), hosts_.end()).size();
  }

  [[nodiscard]] std::string library() const override {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
    int length = 0;
    check(MPI_Get_library_version(text.data(), &length), "MPI_Get_library_version");
    return split(split(text.data(), '\n').front(), ',').front();
  }

  void send(std::size_t to, const std::string& text) override {
    check(MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, static_cast<int>(to), 0,
                   MPI_COMM_WORLD),
          "MPI_Send");
  }

  /// It never sleeps: some transports serve one-sided operations only while their target is in MPI.
  std::optional<std::string> try_receive(std::size_t from) override {
    int arrived = 0;
    int length = 0;
    MPI_Status status;
    check(MPI_Iprobe(static_cast<int>(from), 0, MPI_COMM_WORLD, &arrived, &status), "MPI_Iprobe");
    if (arrived == 0) {
      std::this_thread::yield();
      return std::nullopt;
    }
    check(MPI_Get_count(&status, MPI_CHAR, &length), "MPI_Get_count");
    std::string text(static_cast<std::size_t>(length), '\0');
    check(MPI_Recv(text.data(), length, MPI_CHAR, static_cast<int>(from), 0, MPI_COMM_WORLD,
                   MPI_STATUS_IGNORE),
          "MPI_Recv");
    return text;
  }

  std::shared_ptr<Window> expose(std::span<std::byte> own) override {
    return std::make_shared<MpiWindow>(own);
  }

  void sum(std::span<const float> in, std::span<float> out) override {
    for (std::size_t at = 0; at < in.size(); at += most_in_a_call) {
      check(MPI_Allreduce(&in[at], &out[at],
                          static_cast<int>(std::min(most_in_a_call, in.size() - at)), MPI_FLOAT,
                          MPI_SUM, MPI_COMM_WORLD),
            "MPI_Allreduce");
    }
  }

  void leave() override { check(MPI_Finalize(), "MPI_Finalize"); }

 private:
  using Name = std::array<char, MPI_MAX_PROCESSOR_NAME>;

  int rank_ = 0;
  std::vector<Name> hosts_;
};

constexpr RanksModule module{
    .join = []() -> std::unique_ptr<Ranks> { return std::make_unique<World>(); }};

}  // namespace
}  // namespace hotsoak::mpi

HOTSOAK_PLUGIN(hotsoak::mpi::module)
