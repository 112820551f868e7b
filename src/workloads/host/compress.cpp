#include <fmt/format.h>

#include <algorithm>

#include "model/case_error.hpp"
#include "workloads/host/threaded_job.hpp"

#ifdef HOTSOAK_HAS_ZLIB
#define ZLIB_CONST
#include <zlib.h>
#endif

namespace hotsoak {
namespace {

#ifdef HOTSOAK_HAS_ZLIB
/// The largest window, with gzip's header and checksum.
constexpr int gzip_format = MAX_WBITS + 16;

/// Runs a started stream over all of `in`. Returns the bytes that it wrote.
std::size_t finish(z_stream& stream, int started, int (*run)(z_streamp, int), int (*end)(z_streamp),
                   std::span<const std::byte> in, std::span<std::byte> out) {
  if (started != Z_OK)
    throw CaseError(Outcome::not_run, fmt::format("zlib does not start: {}", zError(started)));
  const std::unique_ptr<z_stream, int (*)(z_streamp)> owner(&stream, end);
  stream.next_in = reinterpret_cast<const Bytef*>(in.data());
  stream.avail_in = static_cast<uInt>(in.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  const int status = run(&stream, Z_FINISH);
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status != Z_STREAM_END) {
    throw CaseError(Outcome::wrong,
                    fmt::format("a gzip stream is damaged: {}",
                                stream.msg == nullptr ? zError(status) : stream.msg));
  }
  return stream.total_out;
}

std::size_t gzip(std::span<const std::byte> in, std::span<std::byte> out, int level) {
  z_stream stream{};
  return finish(stream,
                deflateInit2(&stream, level, Z_DEFLATED, gzip_format, 8, Z_DEFAULT_STRATEGY),
                deflate, deflateEnd, in, out);
}

std::size_t gunzip(std::span<const std::byte> in, std::span<std::byte> out) {
  z_stream stream{};
  return finish(stream, inflateInit2(&stream, gzip_format), inflate, inflateEnd, in, out);
}

/// Made-up words, with short ones more common. They compress about as well as prose.
std::vector<std::byte> random_text(std::size_t size, std::uint64_t seed) {
  std::vector<std::byte> text;
  text.reserve(size + 16);
  for (std::uint64_t drawn = 0; text.size() < size; ++drawn) {
    const std::uint64_t draw = scramble(seed + drawn);
    const std::uint64_t rarity = draw % 14;
    std::uint64_t letters = derive_seed(rarity, (draw >> 8U) % (std::uint64_t{1} << rarity));
    for (std::uint64_t i = 0; i < 2 + (rarity / 2); ++i, letters /= 26)
      text.push_back(static_cast<std::byte>('a' + (letters % 26)));
    text.push_back(std::byte{' '});
  }
  text.resize(size);
  return text;
}

class CompressJob : public ThreadedJob {
 public:
  explicit CompressJob(const JobContext& context)
      : ThreadedJob(context),
        original_((params().text("data") == "text" ? random_text : random_bytes)(
            params().count("size"), seed(0))),
        packed_(params().count("threads")) {
    const auto level = static_cast<int>(params().count("level"));
    start(original_.size(), fmt::format("zlib {}", zlibVersion()),
          [this, level](std::size_t thread, std::span<std::byte> out) {
            std::vector<std::byte>& packed = packed_[thread];
            // Room for data that grows, and for the header.
            packed.resize(compressBound(original_.size()) + 32);
            const std::size_t length = gzip(original_, packed, level);
            std::ranges::fill(out.subspan(gunzip(std::span(packed).first(length), out)),
                              std::byte{0});
            if (thread == 0) packed_bytes_ = length;
          });
  }

  /// Also unpack known gzip data. A round trip alone would pass even if the format were wrong.
  void check_kernel() override {
    constexpr std::string_view text = "hotsoak hotsoak hotsoak";
    // That text as GNU gzip packs it.
    constexpr std::array<unsigned char, 30> known{
        0x1f, 0x8b, 0x8,  0x0,  0x0,  0x0,  0x0, 0x0,  0x2,  0x3,  0xcb, 0xc8, 0x2f, 0x29, 0xce,
        0x4f, 0xcc, 0x56, 0xc8, 0x40, 0xa5, 0x1, 0x41, 0xe6, 0xf8, 0x35, 0x17, 0x0,  0x0,  0x0};
    std::array<std::byte, text.size()> found{};
    gunzip(std::as_bytes(std::span(known)), found);
    if (!std::ranges::equal(found, std::as_bytes(std::span(text))))
      throw CaseError(Outcome::wrong, "a known gzip stream unpacks to the wrong text");
  }

  void check_result() override {
    ThreadedJob::check_result();
    note("compressed_bytes", static_cast<std::int64_t>(packed_bytes_));
  }

 private:
  [[nodiscard]] std::string check_output(std::span<const std::byte> out) const override {
    for (std::size_t i = 0; i < out.size(); ++i) {
      if (out[i] != (i < original_.size() ? original_[i] : std::byte{0}))
        return fmt::format("byte {} changed in the round trip", i);
    }
    return "";
  }

  std::vector<std::byte> original_;
  std::vector<std::vector<std::byte>> packed_;
  std::size_t packed_bytes_ = 0;
};
#endif

std::string compress_label(const Fields& params) {
  return threads_label(
      params, fmt::format("{} {}", params.text("data"), format_bytes({params.count("size")})));
}

Bytes compress_footprint(const Fields& params) {
  return Bytes::from(params.real("size") * (2 + (2 * params.real("threads"))));
}

}  // namespace

Workload compress_workload() {
  Workload workload{
      .name = "compress",
      .group = "host",
      .summary = "Compresses bytes with gzip and decompresses them (zlib)",
      .counts = "size * threads bytes for the two together",
      .check = "a known stream, and every byte of the round trip",
      .options = {{.name = "data",
                   .kind = OptionKind::choice,
                   .help = "Generated text, or random bytes, which do not compress",
                   .defaults = {"text"},
                   .choices = {"text", "random"}},
                  {.name = "size",
                   .kind = OptionKind::bytes,
                   .help = "Bytes that each thread compresses",
                   .defaults = {"16KiB", "512KiB"}},
                  {.name = "level", .help = "gzip's level", .defaults = {"9"}, .most = 9},
                  threads_option()},
      .runs_on = RunsOn::host,
      .fills_memory_by = "size",
      .resolve = with_threads,
      .label = compress_label,
      .footprint = compress_footprint,
      .work = size_on_each_thread};
#ifdef HOTSOAK_HAS_ZLIB
  workload.make_job = make_job<CompressJob>;
#endif
  return workload;
}

}  // namespace hotsoak
