// A copy's probes of latency, and its checks.

#include <fmt/format.h>

#include "device/probe_walk.hpp"
#include "model/case_error.hpp"
#include "workloads/links/copy_job.hpp"

namespace hotsoak::links {

using Word = std::uint64_t;

bool CopyJob::is_probed_in_kernel(const Way& way) const {
  return params().has("blocks") && !way.window;
}

/// Each probe starts at a new place, so that its words are not already cached.
Word CopyJob::probe_start() const { return derive_seed(seed(2), probes_) % words_; }

Word CopyJob::walk(const Way& way, const std::function<void(std::size_t)>& visit) const {
  ProbeWalk walk{.words = words_, .place = probe_start()};
  for (std::size_t i = 0; i < probe_operations; ++i) {
    visit(walk.place);
    walk.step(way.pattern.word(walk.place));
  }
  return walk.trail;
}

Latency CopyJob::probe(std::size_t leg) {
  const Way& way = ways_[leg];
  ++probes_;
  std::vector<Seconds> times;
  if (!is_probed_in_kernel(way)) {
    walk(way, [&](std::size_t place) {
      const Kernel smallest = mover(leg, 0, place / 2 * 2, 2);
      const Stopwatch stopwatch;
      smallest.launch();
      device().paths().wait();
      times.push_back(stopwatch.elapsed());
    });
    return Latency::of(times);
  }
  const auto time_of = [&](View out) {
    const Kernel kernel =
        device().prepare(problem::Probe{.far = slot_of(way.far, 0),
                                        .out = out,
                                        .pattern = way.pattern,
                                        .start = probe_start(),
                                        .writes = way.leg.writes,
                                        .through_nvshmem = way.leg.far == Far::nvshmem});
    poison(ticks_);
    return device().time(kernel.launch);
  };
  // A GPU's events include the launch overhead, but its ticks do not. An empty probe measures that
  // overhead.
  const Seconds launching = device_info().is_gpu() ? time_of(ticks_.slice(0, 2)) : Seconds{};
  const Seconds timed = time_of(ticks_);
  const Seconds whole = timed - std::min(launching, timed / 4);
  const std::vector<Word> ticks = fetch<Word>(ticks_);
  if (ticks.back() != walk(way, [](std::size_t) {}))
    throw CaseError(Outcome::wrong,
                    "a single word that was read to measure latency is not what the far end holds");
  // A GPU's clock speed varies, so ticks are converted with the kernel's own measured time.
  for (const Word count : std::span(ticks).first(probe_operations))
    times.push_back(whole * static_cast<double>(count) /
                    static_cast<double>(ticks[probe_operations]));
  return Latency::of(times);
}

/// Checks that the latency probe really moves data. One that did not would look fast.
void CopyJob::check_kernel() {
  for (std::size_t leg = 0; leg < ways_.size(); ++leg) {
    const Way& way = ways_[leg];
    restore();
    team().barrier();
    if (team().leads()) static_cast<void>(probe(leg));
    probes_ = team().broadcast_value(0, probes_);
    if (way.window) way.window->synchronise();
    for (const End& end : way.ends) {
      // A kernel's reads are checked by their checksum instead.
      if (end.receives && (way.leg.writes || !is_probed_in_kernel(way)))
        walk(way, [&](std::size_t place) { check_words(way, end, place, place + 1); });
    }
    team().barrier();
  }
}

void CopyJob::check_result() {
  for (const Way& way : ways_) {
    for (const End& end : way.ends) check_end(way, end);
  }
}

/// Ends in device memory are checked by their digest instead.
void CopyJob::check_sample() {
  for (const Way& way : ways_) {
    for (const End& end : way.ends) {
      if (end.on_host && end.receives) check_end(way, end);
    }
  }
}

void CopyJob::check_copies(std::size_t leg) const {
  for (const End& end : ways_[leg].ends) {
    if (end.receives) check_end(ways_[leg], end);
  }
}

void CopyJob::fill_end(const End& end, MemoryPattern pattern, std::size_t slots) const {
  const std::size_t count = std::min(slots, end.words.count / words_);
  if (!end.on_host) {
    for (std::size_t slot = 0; slot < count; ++slot) {
      run_once(problem::March{.data = slot_of(end.words, slot),
                              .log = {},
                              .expect = {},
                              .write = pattern,
                              .descending = false});
    }
    return;
  }
  checker().in_pieces(words_, count, [&](std::size_t first, std::size_t last) {
    for (std::size_t slot = 0; slot < count; ++slot) {
      Word* words = slot_of(end.words, slot).as<Word>();
      for (std::size_t i = first; i < last; ++i) words[i] = pattern.word(i);
    }
  });
}

bool CopyJob::device_finds_error(const Way& way, View slot) const {
  zero(log_);
  run_once(problem::March{
      .data = slot, .log = log_, .expect = way.pattern, .write = {}, .descending = false});
  return fetch<Word>(log_).front() != 0;
}

void CopyJob::check_words(const Way& way, const End& end, std::size_t first,
                          std::size_t last) const {
  const View part = end.words.slice(first, last - first);
  const std::vector<Word> fetched = end.on_host ? std::vector<Word>() : fetch<Word>(part);
  const Word* found = end.on_host ? part.as<Word>() : fetched.data();
  for (std::size_t i = 0; i < part.count; ++i) {
    if (const Word bits = found[i] ^ way.pattern.word(first + i)) {
      throw CaseError(Outcome::wrong,
                      fmt::format("the {} in {} memory is wrong at offset {:#x}, in bits {:#x}",
                                  end.receives ? "copy" : "source", end.on_host ? "host" : "device",
                                  (first + i) * sizeof(Word), bits));
    }
  }
}

void CopyJob::check_end(const Way& way, const End& end) const {
  if (way.window) way.window->synchronise();
  for (std::size_t slot = 0; slot < end.words.count / words_; ++slot) {
    const End part{
        .words = slot_of(end.words, slot), .on_host = end.on_host, .receives = end.receives};
    // Downloading every slot would take longer than the case.
    const bool is_left_to_device = slot > 0 && !end.on_host;
    if (is_left_to_device && !device_finds_error(way, part.words)) continue;
    checker().in_pieces(words_, 1, [&](std::size_t first, std::size_t last) {
      check_words(way, part, first, last);
    });
    if (is_left_to_device)
      throw CaseError(Outcome::wrong,
                      "the device read a wrong word of the copy, and then a right one");
  }
}

}  // namespace hotsoak::links
