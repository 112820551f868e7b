#pragma once

/// What PCIe links carry.
namespace hotsoak {

/// The generation that signals at this rate: 4 from 16 GT/s.
double pcie_generation_at(double gt_per_second);

/// A link's rate one way in GB/s, after line coding and before packet headers.
double pcie_gb_per_second(double generation, double lanes);

}  // namespace hotsoak
