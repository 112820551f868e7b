#include "platform/timed_receive.hpp"

#include <gmock/gmock.h>

#include <thread>

namespace hotsoak::test {
namespace {

TEST(TimedReceive, GivesUpOnASilentPeerButStillTakesWhatHasArrived) {
  auto [own, peer] = Channel::pair();
  AwakeClock clock;
  EXPECT_FALSE(receive_within(own, clock, Seconds(0.05)));
  EXPECT_GE(clock.now(), Seconds(0.05));
  EXPECT_FALSE(own.closed());

  peer.send(message::Note{"late"});
  EXPECT_TRUE(receive_within(own, clock, Seconds(0.05)));
}

TEST(TimedReceive, EndsWhenThePeerGoes) {
  Channel own = Channel::pair().first;
  AwakeClock clock;
  EXPECT_FALSE(receive_within(own, clock, Seconds::max()));
  EXPECT_TRUE(own.closed());
}

TEST(TimedReceive, LeavesOutTimeSpentSuspended) {
  auto [own, peer] = Channel::pair();
  AwakeClock clock;
  // To the clock, a sleep is a suspension. It is longer than the timeout.
  std::this_thread::sleep_for(Seconds(0.6));
  const Stopwatch waited;
  EXPECT_FALSE(receive_within(own, clock, Seconds(0.5)));
  EXPECT_GE(waited.elapsed(), Seconds(0.15));
}

}  // namespace
}  // namespace hotsoak::test
