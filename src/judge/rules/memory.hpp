#pragma once

#include "judge/rule.hpp"

namespace hotsoak {

extern const Rule ecc_uncorrected;
extern const Rule ecc_corrected;

}  // namespace hotsoak
