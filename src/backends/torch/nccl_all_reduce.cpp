#include <fmt/format.h>

#include <array>

#include "backends/torch/all_reduce.hpp"
#include "device/nccl_meeting.hpp"
#include "platform/environment.hpp"

namespace hotsoak::aten {
namespace {

class NcclAllReduce : public AllReduce {
 public:
  NcclAllReduce(Runtime gpu, void* step_stream, std::string_view library, Communicator& team)
      : gpu_(std::move(gpu)), step_stream_(step_stream), library_(library) {
    // Switches that add (NVLS, SHARP) do so in any order, and a replay would then give other bits.
    set_environment_variable("NCCL_ALGO", "Ring,Tree");
    struct UniqueId {
      std::array<char, 128> bytes;
    } id{};
    if (team.leads()) nccl_.call("GetUniqueId", &id);
    id = team.broadcast_value(0, id);
    int ordinal = 0;
    gpu_.call("GetDevice", &ordinal);
    const auto join = [gpu = gpu_, nccl = nccl_, ordinal, id, size = static_cast<int>(team.size()),
                       rank = static_cast<int>(team.rank())] {
      gpu.call("SetDevice", ordinal);
      void* made = nullptr;
      nccl.call("CommInitRank", &made, size, id, rank);
      return made;
    };
    // Aborting frees it without waiting for ranks that may be gone.
    joined_ = owned(nccl_, meet_in_nccl(team, library, join), "CommAbort");
  }

  void begin_step() override { record(began_, step_stream_); }

  void start(View in, View out) override {
    constexpr int fp32 = 7;
    constexpr int sum = 0;
    record(computed_, step_stream_);
    gpu_.call("StreamWaitEvent", stream_.get(), computed_.get(), 0U);
    nccl_.call("AllReduce", static_cast<const void*>(in.address), static_cast<void*>(out.address),
               in.count, fp32, sum, joined_.get(), stream_.get());
  }

  /// The last sum starts when the backward pass ends, so `computed_` marks that end.
  void finish() override {
    record(summed_, stream_.get());
    gpu_.call("StreamWaitEvent", step_stream_, summed_.get(), 0U);
  }

  void end_step() override { record(ended_, step_stream_); }

  [[nodiscard]] StepTimes times() override {
    gpu_.call("EventSynchronize", ended_.get());
    return {.computing = between(began_, computed_) + between(summed_, ended_),
            .waiting = between(computed_, summed_)};
  }

  [[nodiscard]] std::string library() const override {
    int version = 0;
    nccl_.call("GetVersion", &version);
    return fmt::format("{} {}.{}.{}", library_, version / 10000, version / 100 % 100,
                       version % 100);
  }

 private:
  using Handle = std::shared_ptr<void>;

  static Handle owned(const Runtime& library, void* handle, const char* release) {
    return {handle, [=](void* made) { static_cast<void>(library.attempt(release, made)); }};
  }

  [[nodiscard]] Handle make_event() const {
    void* event = nullptr;
    gpu_.call("EventCreate", &event);
    return owned(gpu_, event, "EventDestroy");
  }

  [[nodiscard]] Handle make_stream() const {
    constexpr unsigned apart_from_default_stream = 1;
    void* stream = nullptr;
    gpu_.call("StreamCreateWithFlags", &stream, apart_from_default_stream);
    return owned(gpu_, stream, "StreamDestroy");
  }

  void record(const Handle& event, void* stream) const {
    gpu_.call("EventRecord", event.get(), stream);
  }

  [[nodiscard]] Seconds between(const Handle& first, const Handle& second) const {
    float milliseconds = 0;
    gpu_.call("EventElapsedTime", &milliseconds, first.get(), second.get());
    return Seconds(milliseconds / 1000);
  }

  Runtime gpu_;
  void* step_stream_;
  Runtime nccl_{"nccl"};
  std::string library_;
  Handle stream_ = make_stream();
  Handle began_ = make_event();
  Handle computed_ = make_event();
  Handle summed_ = make_event();
  Handle ended_ = make_event();
  Handle joined_;
};

}  // namespace

std::unique_ptr<AllReduce> all_reduce_by_nccl(const Runtime& gpu, void* step_stream,
                                              std::string_view library, Communicator& team) {
  return std::make_unique<NcclAllReduce>(gpu, step_stream, library, team);
}

}  // namespace hotsoak::aten
