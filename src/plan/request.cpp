#include "plan/request.hpp"

#include "base/errors.hpp"

namespace hotsoak {

Value parse_given(const Option& option, const std::string& text, const std::string& origin) {
  try {
    return parse_value(option, text);
  } catch (const InputError& error) {
    throw InputError(origin + ": " + error.what());
  }
}

}  // namespace hotsoak
