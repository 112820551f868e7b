#include <fmt/format.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <set>
#include <thread>
#include <vector>

#include "backends/mpi/transfers.hpp"
#include "base/text.hpp"
#include "device/plugin.hpp"
#include "device/world.hpp"
#include "model/case_error.hpp"
#include "platform/launcher.hpp"

namespace hotsoak::mpi {
namespace {

class MpiWindow : public Window {
 public:
  MpiWindow(std::span<std::byte> own, MPI_Comm ranks) {
    check(MPI_Win_create(own.data(), static_cast<MPI_Aint>(own.size()), 1, MPI_INFO_NULL, ranks,
                         &window_),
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

struct Member {
  using Name = std::array<char, MPI_MAX_PROCESSOR_NAME>;

  /// Its number among all the launcher's ranks.
  int rank = 0;
  Name node{};
  /// A scheduler may make several nodes of one machine.
  Name machine{};
};

/// All the ranks, or two of them.
class Group : public World {
 public:
  Group(MPI_Comm ranks, std::vector<Member> members) : ranks_(ranks), members_(std::move(members)) {
    check(MPI_Comm_rank(ranks_, &rank_), "MPI_Comm_rank");
  }

  [[nodiscard]] std::size_t rank() const override { return static_cast<std::size_t>(rank_); }
  [[nodiscard]] std::size_t size() const override { return members_.size(); }
  [[nodiscard]] std::string node_of(std::size_t rank) const override {
    return members_.at(rank).node.data();
  }
  [[nodiscard]] std::string name_of(std::size_t rank) const override {
    return fmt::format("rank {} on {}", members_.at(rank).rank, node_of(rank));
  }
  [[nodiscard]] std::size_t hosts() const override {
    std::set<Member::Name> machines;
    for (const Member& member : members_) machines.insert(member.machine);
    return machines.size();
  }

  [[nodiscard]] std::string library() const override {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
    int length = 0;
    check(MPI_Get_library_version(text.data(), &length), "MPI_Get_library_version");
    return split(split(text.data(), '\n').front(), ',').front();
  }

  void send(std::size_t to, const std::string& text) override {
    check(MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, static_cast<int>(to), 0,
                   ranks_),
          "MPI_Send");
  }

  /// It never sleeps: some transports serve one-sided operations only while their target is in MPI.
  std::optional<std::string> try_receive(std::size_t from) override {
    int arrived = 0;
    int length = 0;
    MPI_Status status;
    check(MPI_Iprobe(static_cast<int>(from), 0, ranks_, &arrived, &status), "MPI_Iprobe");
    if (arrived == 0) {
      std::this_thread::yield();
      return std::nullopt;
    }
    check(MPI_Get_count(&status, MPI_CHAR, &length), "MPI_Get_count");
    std::string text(static_cast<std::size_t>(length), '\0');
    check(MPI_Recv(text.data(), length, MPI_CHAR, static_cast<int>(from), 0, ranks_,
                   MPI_STATUS_IGNORE),
          "MPI_Recv");
    return text;
  }

  std::shared_ptr<Window> expose(std::span<std::byte> own) override {
    return std::make_shared<MpiWindow>(own, ranks_);
  }

  std::unique_ptr<Endpoint> endpoint() override { return make_endpoint(ranks_, library()); }

  void collective(CollectiveKind kind, View in, View out) override {
    run_collective(kind, in, out, ranks_);
  }

  void start_sum(View in, View out) override {
    for (std::size_t at = 0; at < in.count; at += most_in_a_call) {
      check(MPI_Iallreduce(in.slice(at, 0).address, out.slice(at, 0).address,
                           static_cast<int>(std::min(most_in_a_call, in.count - at)), MPI_FLOAT,
                           MPI_SUM, ranks_, &sums_.emplace_back()),
            "MPI_Iallreduce");
    }
  }

  bool advance_sums() override {
    int are_done = 0;
    check(MPI_Testall(static_cast<int>(sums_.size()), sums_.data(), &are_done, MPI_STATUSES_IGNORE),
          "MPI_Testall");
    if (are_done != 0) sums_.clear();
    return are_done != 0;
  }

  std::unique_ptr<Ranks> pair(std::size_t near, std::size_t far) override {
    const std::array chosen{static_cast<int>(near), static_cast<int>(far)};
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Group two = MPI_GROUP_NULL;
    MPI_Comm joined = MPI_COMM_NULL;
    check(MPI_Comm_group(ranks_, &all), "MPI_Comm_group");
    check(MPI_Group_incl(all, 2, chosen.data(), &two), "MPI_Group_incl");
    check(MPI_Comm_create_group(ranks_, two, 1, &joined), "MPI_Comm_create_group");
    check(MPI_Comm_set_errhandler(joined, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
    for (MPI_Group* group : {&all, &two}) check(MPI_Group_free(group), "MPI_Group_free");
    return std::make_unique<Group>(joined, std::vector{members_.at(near), members_.at(far)});
  }

  void leave() override {
    if (ranks_ == MPI_COMM_WORLD) {
      check(MPI_Finalize(), "MPI_Finalize");
    } else {
      check(MPI_Comm_free(&ranks_), "MPI_Comm_free");
    }
  }

 private:
  MPI_Comm ranks_;
  std::vector<Member> members_;
  int rank_ = 0;
  std::vector<MPI_Request> sums_;
};

std::unique_ptr<World> join() {
  int provided = 0;
  check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "MPI_Init_thread");
  check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  int size = 0;
  int length = 0;
  Member own;
  check(MPI_Comm_rank(MPI_COMM_WORLD, &own.rank), "MPI_Comm_rank");
  check(MPI_Comm_size(MPI_COMM_WORLD, &size), "MPI_Comm_size");
  check(MPI_Get_processor_name(own.machine.data(), &length), "MPI_Get_processor_name");
  node_name().copy(own.node.data(), own.node.size() - 1);
  std::vector<Member> members(static_cast<std::size_t>(size));
  check(MPI_Allgather(&own, sizeof own, MPI_BYTE, members.data(), sizeof own, MPI_BYTE,
                      MPI_COMM_WORLD),
        "MPI_Allgather");
  return std::make_unique<Group>(MPI_COMM_WORLD, std::move(members));
}

constexpr WorldModule module{.join = join};

}  // namespace
}  // namespace hotsoak::mpi

HOTSOAK_PLUGIN(hotsoak::mpi::module)
