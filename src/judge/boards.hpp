#pragma once

#include <optional>

#include "judge/node.hpp"

/// GPUs that come as modules on a board, joined by NVLink or xGMI.
namespace hotsoak {

struct Module {
  /// Those that are active on a whole board. 0 if that is not known.
  double nvlinks = 0;
  /// Whether it is an SXM module, and not a part of a Grace superchip or one of AMD's.
  bool is_sxm = true;
  /// Whether its NVSwitches, and their manager, are in other trays of a rack.
  bool is_in_rack = false;
  /// Whether each has links to only some of the others, so that a part of a board is uneven.
  bool is_in_mesh = false;
};

/// By PCI id, since few names say it. Nothing for a PCIe card.
std::optional<Module> module_of(const DeviceInfo& gpu);

/// Whether the node has a whole board of such modules. A virtual machine with a part of a board
/// may have some or all of its NVLinks turned off.
bool is_on_whole_board(const Node& node, const NodeDevice& gpu);

/// Whether other jobs or guests can be using GPUs of the same host. They then share its PCIe
/// switches and its memory's bandwidth.
bool may_have_neighbours(const Node& node, const NodeDevice& gpu);

}  // namespace hotsoak
