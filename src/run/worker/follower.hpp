#pragma once

#include <cstdint>

#include "device/communicator.hpp"
#include "run/worker/link.hpp"

/// The other processes of a case, which make the same calls on their jobs as the leader does.
namespace hotsoak {

struct Order {
  enum class Kind : std::uint8_t {
    check_kernel,
    measure_aside,
    restore,
    launch,
    check_result,
    check_sample
  };

  Kind kind = Kind::restore;
  std::size_t launches = 0;
  /// The longest that the leader may now be silent, beyond the timeout.
  Seconds allowance{};

  [[nodiscard]] std::string text() const;
  static Order from(const std::string& text);
};

/// What the leader says in place of a case when there are no more.
inline constexpr const char* no_more_cases = "";

/// Takes part in the leader's cases until there are no more. `own_device` says which device a case
/// means here. `intercept` sees each message between cases first, and says if it has dealt with it.
void follow(Communicator& team, const std::function<DeviceInfo(const message::Assign&)>& own_device,
            const Link& link, const std::function<bool(const message::Message&)>& intercept = {});

}  // namespace hotsoak
