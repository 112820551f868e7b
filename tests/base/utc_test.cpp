#include "base/utc.hpp"

#include <gtest/gtest.h>

namespace hotsoak {
namespace {

TEST(Utc, ATimeIsInUtcUnlessItGivesItsOffset) {
  for (const char* text :
       {"2026-03-01T14:05:00Z", "2026-03-01 14:05", "2026-03-01 14:05:00Z",
        "2026-03-01T14:05:00+00:00", "2026-03-01T19:35:00+05:30", "2026-03-01 09:05 -0500"})
    EXPECT_EQ(utc_text(parse_utc(text).value_or(UtcTime{})), "2026-03-01T14:05:00Z") << text;
}

TEST(Utc, ADayAloneOrAZonesNameIsNoTime) {
  for (const char* text : {"2026-03-01", "2026-03-01 14:05 CET", "01/03/2026 14:05", ""})
    EXPECT_FALSE(parse_utc(text)) << text;
}

}  // namespace
}  // namespace hotsoak
