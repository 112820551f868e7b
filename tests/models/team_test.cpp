// Data-parallel training among threads, whose faults are planted where hardware would have them.

#include <gmock/gmock.h>

#include <barrier>
#include <deque>
#include <future>
#include <mutex>

#include "device/backend.hpp"
#include "device/network.hpp"
#include "run/worker/follower.hpp"
#include "run/worker/measure.hpp"
#include "support/faulty_device.hpp"
#include "workloads/slowest_launch.hpp"
#include "workloads/stored.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::size_t team_size = 3;

/// What the threads share.
struct Fabric {
  std::mutex guard;
  /// By sender and receiver.
  std::map<std::pair<std::size_t, std::size_t>, std::deque<std::string>> mail;
  std::array<View, team_size> terms;
  std::barrier<> meeting{team_size};
  /// Gets each rank's copy of each sum, with the number of that sum.
  std::function<void(std::size_t rank, std::size_t number, std::span<float>)> on_sum = [](auto...) {
  };
};

class ThreadRanks : public Ranks {
 public:
  ThreadRanks(Fabric& fabric, std::size_t rank) : fabric_(&fabric), rank_(rank) {}

  [[nodiscard]] std::size_t rank() const override { return rank_; }
  [[nodiscard]] std::size_t size() const override { return team_size; }
  [[nodiscard]] std::size_t hosts() const override { return 1; }
  [[nodiscard]] std::string library() const override { return "threads"; }
  [[nodiscard]] std::string name_of(std::size_t rank) const override {
    return "rank " + std::to_string(rank);
  }

  void send(std::size_t to, const std::string& text) override {
    const std::scoped_lock lock(fabric_->guard);
    fabric_->mail[{rank_, to}].push_back(text);
  }

  std::optional<std::string> try_receive(std::size_t from) override {
    std::this_thread::sleep_for(std::chrono::microseconds(20));
    const std::scoped_lock lock(fabric_->guard);
    std::deque<std::string>& box = fabric_->mail[{from, rank_}];
    if (box.empty()) return std::nullopt;
    std::string text = std::move(box.front());
    box.pop_front();
    return text;
  }

  void start_sum(View in, View out) override {
    fabric_->terms.at(rank_) = in;
    fabric_->meeting.arrive_and_wait();
    const std::span sums(out.as<float>(), out.count);
    std::ranges::fill(sums, 0);
    for (const View term : fabric_->terms)
      std::ranges::transform(sums, std::span(term.as<float>(), term.count), sums.begin(),
                             std::plus());
    fabric_->on_sum(rank_, sums_++, sums);
    fabric_->meeting.arrive_and_wait();
  }

  bool advance_sums() override { return true; }
  std::unique_ptr<Endpoint> endpoint() override { return nullptr; }
  std::shared_ptr<Window> expose(std::span<std::byte> /*own*/) override { return nullptr; }
  void collective(CollectiveKind /*kind*/, View /*in*/, View /*out*/) override {}
  void leave() override {}

 private:
  Fabric* fabric_;
  std::size_t rank_;
  std::size_t sums_ = 0;
};

class Team : public testing::Test {
 protected:
  /// `spoil` gets the device of `bad_rank`.
  Record train(
      const std::string& words, std::size_t bad_rank = 0,
      const std::function<void(FaultyDevice&)>& spoil = [](auto&) {}) {
    message::Assign assignment = assignment_of("train-llm warmup=0 " + words);
    assignment.planned.params.set("members", static_cast<std::int64_t>(team_size));
    assignment.device.cpus.resize(1);
    assignment.device.cores = 1;
    const auto take_part = [&](std::size_t rank) {
      ThreadRanks ranks(fabric, rank);
      Communicator team(ranks);
      team.set_ranks(ranks);
      auto device = std::make_unique<FaultyDevice>(load_backend("torch").open(assignment.device));
      if (rank == bad_rank) spoil(*device);
      if (rank == 0) return measure(assignment, *device, silent_supervisor(), team);
      try {
        follow_on(team, assignment.device, std::move(device));
      } catch (const CaseError& error) {
        team.report(error.outcome(), error.what());
        EXPECT_THROW(team.await_dismissal(), Communicator::Dismissed);
        team.leave();
      }
      return Record();
    };
    std::vector<std::future<Record>> members;
    for (std::size_t rank = 0; rank < team_size; ++rank)
      members.push_back(std::async(std::launch::async, take_part, rank));
    return members.front().get();
  }

  /// The ranks that a wrong answer is laid on.
  static std::vector<std::string> blamed(const Record& record, const std::string& reason) {
    EXPECT_EQ(name_of(record.outcome), "wrong");
    EXPECT_THAT(record.reason, HasSubstr(reason));
    std::vector<std::string> ranks;
    for (const auto& [rank, is_wrong] : record.facts().wrong_rank) ranks.push_back(rank);
    if (record.details.has("failed_member"))
      ranks.push_back(record.details.text_or_empty("failed_member"));
    return ranks;
  }

  /// Lets `change` alter the rule of each step, or only of the steps that are data-parallel.
  static void on_rule(
      FaultyDevice& device, bool is_of_team,
      const std::function<void(problem::TrainStep&, Training&, DataParallel&)>& change) {
    device.on_prepare = [=, kept = std::make_shared<std::pair<Training, DataParallel>>()](
                            problem::Problem& problem) {
      auto* step = std::get_if<problem::TrainStep>(&problem);
      if (step == nullptr || (step->training->data_parallel != nullptr) != is_of_team) return;
      auto& [rule, team] = *kept;
      rule = *step->training;
      if (is_of_team) team = *std::exchange(rule.data_parallel, &team);
      step->training = &rule;
      change(*step, rule, team);
    };
  }

  /// Flips that bit of one element of the gradient, in the third launch. That is the second step.
  static auto flipping_gradient(std::size_t bit) {
    return [bit](FaultyDevice& device) {
      on_rule(device, true, [&device, bit](auto&, auto&, DataParallel& team) {
        team.before_last_sum = [&device, bit, launches = 0](View bucket) mutable {
          if (++launches == 3) flip_bit(device, bucket.slice(bucket.count - 1, 1), bit);
        };
      });
    };
  }

  Fabric fabric;
};

TEST_F(Team, LearnsInEveryPrecisionAndTimesEachRank) {
  for (const std::string type : {"fp32", "fp16", "bf16"}) {
    const Record record = train("iterations=20 dtype=" + type);
    ASSERT_EQ(name_of(record.outcome), "passed") << type << ": " << record.reason;
    EXPECT_GT(record.details.real("loss_fell_by"), 0);
    EXPECT_EQ(record.check.launches_checked, 20U);
    ASSERT_EQ(record.replicas.size(), team_size);
    EXPECT_GT(record.replicas[2].computing_ms.value_or(Summary{}).min, 0);
    EXPECT_GT(record.replicas[2].waiting_ms.value_or(Summary{}).min, 0);
  }
}

TEST_F(Team, SumsTheFirstBucketsBeforeTheBackwardPassHasEnded) {
  std::atomic<std::size_t> started = 0;
  std::size_t before_last = 0;
  fabric.on_sum = [&](std::size_t rank, auto...) { started += rank == 0 ? 1 : 0; };
  train("iterations=1", 0, [&](FaultyDevice& device) {
    on_rule(device, true, [&](auto&, auto&, DataParallel& team) {
      team.before_last_sum = [&](View) {
        before_last = before_last == 0 ? started.load() : before_last;
      };
    });
  });
  EXPECT_GE(before_last, 4U);
}

TEST_F(Team, AFlippedBitInAGradientNamesItsRankEvenIfItRuinsTheTraining) {
  for (std::size_t rank = 0; rank < team_size; ++rank) {
    for (const std::size_t bit : {0U, 30U})
      EXPECT_THAT(blamed(train("iterations=6", rank, flipping_gradient(bit)),
                         "step 2 gave another gradient"),
                  ElementsAre(std::to_string(rank)));
  }
}

TEST_F(Team, AGradientThatBecomesNanNamesItsRankAndNotTheOthers) {
  const Record record = train("iterations=6", 2, [](FaultyDevice& device) {
    on_rule(device, true, [&device](auto&, auto&, DataParallel& team) {
      team.before_last_sum = [&device, launches = 0](View bucket) mutable {
        if (++launches == 3) device.set_bytes(bucket, std::byte{0xff});
      };
    });
  });
  EXPECT_THAT(blamed(record, "step 2 gave another gradient"), ElementsAre("2"));
}

TEST_F(Team, ASumThatArrivesWrongOnOneRankNamesItAndOnAllNamesNone) {
  fabric.on_sum = [](std::size_t rank, std::size_t number, std::span<float> sums) {
    if (rank == 1 && number == 20) sums.back() += 1;
  };
  EXPECT_THAT(blamed(train("iterations=6"), "another sum of the same gradients"), ElementsAre("1"));
  fabric.on_sum = [](std::size_t /*rank*/, std::size_t number, std::span<float> sums) {
    if (number == 20) sums.back() += 1;
  };
  EXPECT_THAT(blamed(train("iterations=6"), "another sum of the same gradients"), IsEmpty());
}

TEST_F(Team, AnAllReduceThatIsAlwaysWrongInOneElementIsCaught) {
  fabric.on_sum = [](std::size_t, std::size_t, std::span<float> sums) { sums.back() += 1e-4F; };
  EXPECT_THAT(blamed(train("iterations=2"), "after the all-reduce"), IsEmpty());
}

TEST_F(Team, AnOptimizerThatErrsTheSameWayEachTimeIsOutvoted) {
  const Record record = train("iterations=2", 1, [](FaultyDevice& device) {
    on_rule(device, true, [](auto&, Training& rule, auto&) { rule.learning_rate *= 1.001; });
  });
  EXPECT_THAT(blamed(record, "differ from other replicas'"), ElementsAre("1"));
}

TEST_F(Team, ReplicasAreComparedEvenIfStepsCannotBeReplayed) {
  const auto without_replay = [](FaultyDevice& device) {
    device.on_kernel = [](Kernel& kernel) {
      if (kernel.checkpointing) kernel.checkpointing->obstacle = [] { return "no determinism"; };
    };
  };
  const Record healthy = train("iterations=3", 1, without_replay);
  EXPECT_EQ(name_of(healthy.outcome), "passed");
  EXPECT_FALSE(healthy.details.flag("steps_replayed"));
  const Record record = train("iterations=3", 1, [&](FaultyDevice& device) {
    without_replay(device);
    on_rule(device, true, [](auto&, Training& rule, auto&) { rule.learning_rate *= 1.001; });
  });
  EXPECT_THAT(blamed(record, "differ from other replicas'"), ElementsAre("1"));
}

TEST(TeamDeadlines, DoNotGrowWithTheMembersAndEndAHangWithinMinutes) {
  const DeviceInfo gpu{.name = "cuda:0", .cores = 132};
  Fields params{{"model", "1b"},
                {"layers", std::int64_t{16}},
                {"batch", std::int64_t{2}},
                {"seq_len", std::int64_t{2048}}};
  for (const std::int64_t members : {1, 8, 512}) {
    params.set("members", members);
    EXPECT_NEAR(slowest_launch(find_workload("train-llm"), params, gpu).count(), 120, 10);
  }
}

TEST_F(Team, ARankThatIsAlwaysWrongFailsItsOwnCheckAgainstFp64) {
  for (const std::size_t rank : {0U, 2U}) {
    const Record record = train("iterations=2", rank, [](FaultyDevice& device) {
      on_rule(device, false, [](problem::TrainStep& step, auto&...) { step.targets = step.in; });
    });
    EXPECT_THAT(blamed(record, "its gradient differs"), ElementsAre(std::to_string(rank)));
  }
}

}  // namespace
}  // namespace hotsoak::test
