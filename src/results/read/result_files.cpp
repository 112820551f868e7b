#include "results/read/result_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/text.hpp"
#include "platform/threads.hpp"
#include "platform/topology.hpp"
#include "results/read/capture.hpp"
#include "results/write/replay_file.hpp"

namespace hotsoak::fleet {
namespace {

namespace fs = std::filesystem;

struct Found {
  fs::path path;
  /// Whether the user named it, and not its folder.
  bool is_named = false;
};

/// Also of one that has been packed, which must not be passed over as if it were none.
bool has_name_of_results(const fs::path& path) {
  const std::string name = lower_case(path.filename().string()) + '.';
  return std::ranges::any_of(
      std::array{".jsonl.", ".json.", ".csv.", ".tsv.", ".xlsx.", ".xls.", ".ods."},
      [&](const char* kind) { return name.find(kind) != std::string::npos; });
}

/// Pages, scripts and settings, whose text could be mistaken for broken results.
bool has_name_of_other_kind(const fs::path& path) {
  constexpr std::array<std::string_view, 12> kinds{".html", ".htm", ".xml",  ".svg",
                                                   ".js",   ".md",  ".yaml", ".yml",
                                                   ".sh",   ".py",  ".prom", ".sbatch"};
  return std::ranges::count(kinds, lower_case(path.extension().string())) > 0;
}

void list_folder(const fs::path& folder, std::vector<Found>& files) {
  std::vector<fs::path> paths;
  try {
    for (auto entry = fs::recursive_directory_iterator(folder); entry != decltype(entry)();
         ++entry) {
      const std::string name = entry->path().filename();
      // Hidden files, the locks of open spreadsheets, and what a run leaves beside its journal.
      if (name.starts_with('.') || name.starts_with("~$") || name.ends_with(replay_suffix)) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file() || (entry->is_symlink() && !entry->is_other())) {
        paths.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("cannot read {}: {}",
                                 (error.path1().empty() ? folder : error.path1()).string(),
                                 error.code().message()));
  }
  std::ranges::sort(paths);
  for (fs::path& path : paths) files.push_back({.path = std::move(path)});
}

/// Each once, and the fuller formats first.
std::vector<Found> list_files(std::span<const std::string> paths,
                              std::span<const fs::path> ignored) {
  std::error_code error;
  const auto identity_of = [&](const fs::path& path) {
    const fs::path real = fs::canonical(path, error);
    return error ? path : real;
  };
  std::set<fs::path> seen;
  for (const fs::path& path : ignored) seen.insert(identity_of(path));
  std::vector<Found> waiting;
  for (const std::string& path : paths)
    waiting.push_back({.path = path == "-" ? "/dev/stdin" : path, .is_named = true});
  std::vector<Found> files;
  for (std::size_t next = 0; next < waiting.size(); ++next) {
    Found found = waiting[next];
    if (!seen.insert(identity_of(found.path)).second) continue;
    if (fs::is_directory(found.path, error)) {
      list_folder(found.path, waiting);
    } else {
      files.push_back(std::move(found));
    }
  }
  for (const char* extension : {".json", ".jsonl"})
    std::ranges::stable_partition(
        files, [&](const Found& file) { return file.path.extension() == extension; });
  return files;
}

void read_file(const Found& found, const std::string& host, Collector& collector) {
  const Source source{.file = found.path.string(), .host = host};
  const bool must_be_results = found.is_named || has_name_of_results(found.path);
  if (!found.is_named && has_name_of_other_kind(found.path)) {
    collector.pass_over_file(source.file);
    return;
  }
  TextFile file(found.path);
  if (file.is_binary() && must_be_results)
    throw InputError(source.file +
                     " is not text in UTF-8, or in UTF-16 with a byte-order mark; unpack it, or "
                     "save it as CSV in UTF-8");
  const Content content =
      file.is_binary() ? Content::other_text : read_capture(file, source, collector);
  if (content == Content::results) return;
  if (content == Content::start_of_results || (content == Content::nothing && must_be_results)) {
    collector.lacks_results(source, "holds no result");
  } else if (found.is_named && content == Content::other_text) {
    throw InputError(source.file +
                     " is not a hotsoak journal, JSON or CSV file, or an output of torch-hammer");
  } else if (must_be_results && content == Content::other_text) {
    // Such as the error that a node printed in place of its rows.
    collector.lacks_results(source, "holds no result, only other text");
  } else {
    collector.pass_over_file(source.file);
  }
}

/// A whole journal, decoded and judged.
struct Prepared {
  JudgedRun run;
  SensorTraces traces;
};

/// Nothing if the file is left to read_file, which also names any error in it.
std::optional<Prepared> prepare(const fs::path& path, const Builder& builder) try {
  // A pipe cannot be read twice.
  if (!fs::is_regular_file(path) || builder.criteria().on_run) return std::nullopt;
  std::optional<StoredRun> run = read_whole_journal(path, builder.criteria().wants_traces);
  if (!run) return std::nullopt;
  return Prepared{.run = builder.judge_run(std::move(run->evidence)),
                  .traces = std::move(run->traces)};
} catch (const std::exception&) {
  return std::nullopt;
}

/// Threads prepare the journals, and take turns to add them in order. So the Fleet does not depend
/// on timing, and each thread holds only one run.
void read_journals(std::span<const Found> files, Collector& collector,
                   const std::function<void(const Found&)>& read_other) {
  // More would only wait for their turn.
  constexpr std::size_t most_threads = 16;
  constexpr std::size_t files_for_a_thread = 8;
  CpuList cpus = files.size() > files_for_a_thread ? Topology().granted_cpus() : CpuList{0};
  cpus.resize(std::min({cpus.size(), most_threads, (files.size() / files_for_a_thread) + 1}));
  Turns turns;
  for_each_piece(cpus, files.size(), 1, [&](std::size_t index, std::size_t /*next*/) {
    std::optional<Prepared> prepared = prepare(files[index].path, collector.builder());
    turns.take(index, [&] {
      if (prepared) {
        collector.add_whole_journal(prepared->run, prepared->traces);
      } else {
        read_other(files[index]);
      }
    });
  });
}

}  // namespace

Fleet read_results(std::span<const std::string> paths, const Criteria& criteria,
                   std::span<const fs::path> ignored) {
  const std::vector<Found> files = list_files(paths, ignored);
  std::map<fs::path, std::size_t> uses;
  for (const Found& file : files) ++uses[file.path.filename()];
  Collector collector(criteria);
  const auto read = [&](const Found& file) {
    std::string host = host_in_file_name(file.path.filename());
    // As in node01/run.log and node02/run.log.
    if (host.empty() && uses[file.path.filename()] > 1) host = file.path.parent_path().filename();
    read_file(file, host.empty() ? file.path.stem().string() : host, collector);
  };
  const auto others = std::ranges::partition_point(
      files, [](const Found& file) { return file.path.extension() == ".jsonl"; });
  read_journals({files.begin(), others}, collector, read);
  std::for_each(others, files.end(), read);
  Fleet found = std::move(collector).finish();
  if (found.measurements.empty() && found.facts.empty() && found.runs.empty())
    throw InputError(fmt::format(
        "no results in {}{}; name journals, JSON or CSV of hotsoak, or outputs of torch-hammer",
        paths.front(), paths.size() > 1 ? " or the other paths" : ""));
  return found;
}

}  // namespace hotsoak::fleet
