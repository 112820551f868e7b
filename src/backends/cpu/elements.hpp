#pragma once

#include <hwy/base.h>

#include <string>
#include <type_traits>

#include "device/device.hpp"

namespace hotsoak::cpu {

/// The type in which our kernels compute on an `Element`.
template <class Element>
using RealFor = std::conditional_t<std::is_same_v<Element, double>, double, float>;

template <class Element>
RealFor<Element> widen(Element element) {
  return hwy::ConvertScalarTo<RealFor<Element>>(element);
}

template <class Element>
Element narrow(RealFor<Element> real) {
  return hwy::ConvertScalarTo<Element>(real);
}

/// Returns `use(Element{})` for the C++ type of a real `type`.
template <class Use>
auto with_element(DType type, Use use) {
  switch (type) {
    case DType::fp64: return use(double{});
    case DType::fp32: return use(float{});
    case DType::fp16: return use(hwy::float16_t{});
    case DType::bf16: return use(hwy::bfloat16_t{});
    default: throw unsupported_type("the CPU", type);
  }
}

/// One of our own kernels, which compute half types in fp32.
inline Kernel own_kernel(std::string_view instructions, DType type, std::function<void()> launch) {
  Kernel kernel{.launch = std::move(launch),
                .implementation = "hotsoak (" + std::string(instructions) + ")"};
  if (is_half(type)) kernel.details.set("computed_in", "fp32");
  return kernel;
}

}  // namespace hotsoak::cpu
