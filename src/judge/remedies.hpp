#pragma once

#include "judge/rule.hpp"

/// Remedies that several families of rules share.
namespace hotsoak::remedy {

inline constexpr Remedy cooling{Action::check_cooling,
                                "check its fans, airflow, heat sink and inlet temperature"};
inline constexpr Remedy reseat_gpu{
    Action::reseat,
    "power the node off and on; if that does not fix it, reseat the GPU and its riser or bridge"};
inline constexpr Remedy reseat_card{
    Action::reseat,
    "power the node off and on; if that does not fix it, reseat the card and its riser"};
inline constexpr Remedy check_cable{Action::reseat,
                                    "check its cable, its switch port and the subnet manager"};
inline constexpr Remedy reboot{
    Action::reboot, "drain the node, save {bug_report} for the vendor, reboot and check again"};
inline constexpr Remedy link{Action::reseat,
                             "look at both ends' link state and error counts ({show_links}, "
                             "'lspci -vv', 'ibstat'), and reseat what differs"};
inline constexpr Remedy network_path{Action::reseat,
                                     "check its cable and its switch port, and compare its "
                                     "counters with a good port's ('perfquery', 'ethtool -S')"};
inline constexpr Remedy disk{
    Action::retest,
    "read the kernel log and the disk's SMART data, and replace the disk if it happens again"};
inline constexpr Remedy run_again{Action::retest,
                                  "fix the cause that the message names, and run it again"};
inline constexpr Remedy raise_power_limit{
    Action::fix_software, "raise the power limit ({set_power_limit}), or ask the node's owner to"};
inline constexpr Remedy watch{Action::watch, "check whether it comes back in later runs"};

}  // namespace hotsoak::remedy
