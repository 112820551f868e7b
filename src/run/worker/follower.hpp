#pragma once

#include <cstdint>

#include "device/communicator.hpp"
#include "device/device.hpp"
#include "run/worker/supervisor_connection.hpp"

/// The followers of a case. They make the same calls on their jobs as the leader does on its job.
namespace hotsoak {

struct LeaderCommand {
  enum class Kind : std::uint8_t {
    check_kernel,
    measure_untimed,
    restore,
    launch,
    check_result,
    check_sample,
    check_digests,
    conclude
  };

  Kind kind = Kind::restore;
  std::size_t launches = 0;
  /// How long the leader may now be silent, in addition to the timeout.
  Seconds allowance{};

  [[nodiscard]] std::string text() const;
  static LeaderCommand from(const std::string& text);
};

/// The leader sends this instead of a case when there are no more.
inline constexpr const char* no_more_cases = "";

/// Takes part in the leader's cases until there are no more. `own_device` picks this process's
/// device for a case. `intercept` sees each message between cases first, and returns true if it
/// handled it.
void follow(Communicator& team, const std::function<DeviceInfo(const message::Assign&)>& own_device,
            const SupervisorConnection& supervisor,
            const std::function<bool(const message::Message&)>& intercept = {});

/// Takes part in one case, on a device that is already open. It throws what goes wrong, and does
/// not tell the leader, which may be stuck in a transfer.
void follow_on(Communicator& team, const DeviceInfo& info, std::unique_ptr<Device> device);

}  // namespace hotsoak
