#include <fmt/format.h>
#include <omp.h>

#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>

#include "backends/cpu/libraries.hpp"
#include "backends/cpu/screen.hpp"
#include "device/screen/host_matrices.hpp"

namespace hotsoak::cpu {
namespace {

using dnnl::memory;
using Tag = memory::format_tag;

/// An x86 core without VNNI adds pairs of 8-bit products in 16 bits, where they saturate.
bool sums_bytes_exactly() {
#ifdef __x86_64__
  const auto has = [own = static_cast<unsigned>(dnnl::get_effective_cpu_isa())](dnnl::cpu_isa isa) {
    return (own & static_cast<unsigned>(isa)) == static_cast<unsigned>(isa);
  };
  return has(dnnl::cpu_isa::avx2_vnni) || has(dnnl::cpu_isa::avx512_core_vnni);
#else
  return true;
#endif
}

std::optional<memory::data_type> onednn_type(DType type) {
  if (type == DType::int8 && sums_bytes_exactly()) return memory::data_type::s8;
  if (type == DType::fp32) return memory::data_type::f32;
  if (type == DType::bf16) return memory::data_type::bf16;
  if (type == DType::fp16) return memory::data_type::f16;
  return std::nullopt;
}

template <class... Sizes>
memory::dims dims(Sizes... sizes) {
  return {static_cast<memory::dim>(sizes)...};
}

/// Strict, whatever ONEDNN_DEFAULT_FPMATH_MODE says: fp32 must not be computed in bf16.
dnnl::primitive_attr attributes() {
  dnnl::primitive_attr attributes;
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  attributes.set_deterministic(true);
  return attributes;
}

bool is_optimised(const dnnl::primitive_desc& description) {
  return description && !std::string_view(description.impl_info_str()).starts_with("ref");
}

std::string implementation(const dnnl::primitive_desc& description) {
  const dnnl::version_t& version = *dnnl::version();
  return fmt::format("oneDNN {}.{}.{} ({})", version.major, version.minor, version.patch,
                     description.impl_info_str());
}

struct Stage {
  dnnl::primitive primitive;
  std::unordered_map<int, memory> arguments;
};

Kernel kernel_of(const dnnl::primitive_desc& description, std::vector<Stage> stages,
                 Buffer scratch = {}) {
  return {.launch =
              [stream = dnnl::stream(description.get_engine()), stages = std::move(stages),
               scratch = std::move(scratch)]() mutable {
                for (const Stage& stage : stages) stage.primitive.execute(stream, stage.arguments);
                stream.wait();
              },
          .implementation = implementation(description)};
}

template <class Element>
std::optional<std::vector<std::uint32_t>> screen_in(const screen::Recipe& recipe,
                                                    const std::array<memory::data_type, 3>& types) {
  using screen::matrix_columns;
  using screen::matrix_depth;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const memory::desc a(dims(recipe.lanes, matrix_depth), types[0], Tag::ab);
  const memory::desc b(dims(matrix_depth, matrix_columns), types[1], Tag::ab);
  const memory::desc c(dims(recipe.lanes, matrix_columns), types[2], Tag::ab);
  const dnnl::matmul::primitive_desc description(engine, a, b, c, attributes(), true);
  if (!is_optimised(description)) return std::nullopt;
  const dnnl::matmul product(description);
  dnnl::stream stream(engine);
  return screen::matrix_checksums<Element>(
      recipe, [&](auto& factors, std::span<std::uint32_t> out) {
        product.execute(stream, {{DNNL_ARG_SRC, {a, engine, factors.left.data()}},
                                 {DNNL_ARG_WEIGHTS, {b, engine, factors.right.data()}},
                                 {DNNL_ARG_DST, {c, engine, out.data()}}});
        stream.wait();
      });
}

}  // namespace

std::optional<std::vector<std::uint32_t>> onednn_screen(const screen::Recipe& recipe) {
  using enum memory::data_type;
  // oneDNN plans for as many threads as this one may start.
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const std::shared_ptr<void> restore(nullptr, [threads](void*) { omp_set_num_threads(threads); });
  return recipe.type == screen::Type::bf16 ? screen_in<std::uint16_t>(recipe, {bf16, bf16, f32})
                                           : screen_in<std::uint8_t>(recipe, {u8, s8, s32});
}

std::optional<Kernel> onednn_gemm(CpuDevice& /*device*/, const problem::Gemm& gemm) {
  const auto type = onednn_type(gemm.a.type);
  if (!type) return std::nullopt;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const memory::desc a(dims(gemm.batch, gemm.m, gemm.k), *type, Tag::abc);
  const memory::desc b(dims(gemm.batch, gemm.k, gemm.n), *type,
                       gemm.b_transposed ? Tag::acb : Tag::abc);
  const memory::desc c(dims(gemm.batch, gemm.m, gemm.n),
                       gemm.c.type == DType::i32 ? memory::data_type::s32 : *type, Tag::abc);
  const dnnl::matmul::primitive_desc description(engine, a, b, c, attributes(), true);
  if (!is_optimised(description)) return std::nullopt;
  return kernel_of(description, {{.primitive = dnnl::matmul(description),
                                  .arguments = {{DNNL_ARG_SRC, {a, engine, gemm.a.address}},
                                                {DNNL_ARG_WEIGHTS, {b, engine, gemm.b.address}},
                                                {DNNL_ARG_DST, {c, engine, gemm.c.address}}}}});
}

std::optional<Kernel> onednn_conv(CpuDevice& device, const problem::Conv& conv) {
  const auto type = onednn_type(conv.in.type);
  if (!type) return std::nullopt;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const memory::dims weight_dims =
      dims(conv.out_channels, conv.in_channels, conv.kernel, conv.kernel);
  const memory::desc in(dims(conv.batch, conv.in_channels, conv.height, conv.width), *type,
                        Tag::nhwc);
  const memory::desc bias(dims(conv.out_channels), *type, Tag::x);
  const memory::desc out(dims(conv.batch, conv.out_channels, conv.out_height(), conv.out_width()),
                         *type, Tag::nhwc);
  const dnnl::convolution_forward::primitive_desc description(
      engine, dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct, in,
      {weight_dims, *type, Tag::any}, bias, out, {1, 1}, {0, 0}, {0, 0}, attributes(), true);
  if (!is_optimised(description)) return std::nullopt;

  // The weights are small, so putting them in oneDNN's order on each launch costs little.
  const memory given({weight_dims, *type, Tag::ohwi}, engine, conv.weights.address);
  const Buffer room = device.allocate({description.weights_desc().get_size()});
  const memory blocked(description.weights_desc(), engine, room.get());
  return kernel_of(description,
                   {{.primitive = dnnl::reorder(given, blocked),
                     .arguments = {{DNNL_ARG_FROM, given}, {DNNL_ARG_TO, blocked}}},
                    {.primitive = dnnl::convolution_forward(description),
                     .arguments = {{DNNL_ARG_SRC, {in, engine, conv.in.address}},
                                   {DNNL_ARG_WEIGHTS, blocked},
                                   {DNNL_ARG_BIAS, {bias, engine, conv.bias.address}},
                                   {DNNL_ARG_DST, {out, engine, conv.out.address}}}}},
                   room);
}

}  // namespace hotsoak::cpu
