#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "judge/fleet/judge_fleet.hpp"
#include "results/read/result_files.hpp"
#include "support/scratch.hpp"

/// Result files for the tests of `report`. Their figures are made up.
namespace hotsoak::test {

/// Names and contents.
using Files = std::map<std::string, std::string>;

inline const std::string compact_header =
    "hostname,gpu,gpu_model,serial,benchmark,dtype,iterations,runtime_s,min,mean,max,unit,"
    "power_avg_w,temp_max_c\n";

inline std::string compact_row(std::string_view host, double rate, int gpu = 0,
                               std::string_view benchmark = "Batched GEMM", int celsius = 60) {
  return fmt::format("{},{},Made Up,,{},float32,10,1.5,{:.4f},{:.4f},{:.4f},GFLOP/s,300.5,{}\n",
                     host, gpu, benchmark, rate * 0.99, rate, rate * 1.01, celsius);
}

inline const std::string own_header =
    "host,device,model,backend,workload,params,outcome,unit,median,ci95_high,computed_in,injected,"
    "near_host,far_host\n";

struct OwnRow {
  std::string host;
  double rate = 100;
  std::string params = "dtype=fp32 m=64";
  std::string workload = "gemm";
  std::string device = "cuda:0";
  std::string model = "Made Up";
  std::string backend = "cuda";
  std::string outcome = "passed";
  double at_most = 1.01;
  std::string computed_in{};
  std::string injected{};
  std::string near{};
  std::string far{};

  [[nodiscard]] std::string text() const {
    return fmt::format("{},{},{},{},{},{},{},GFLOP/s,{},{},{},{},{},{}\n", host, device, model,
                       backend, workload, params, outcome, rate, rate * at_most, computed_in,
                       injected, near, far);
  }
};

inline std::string own_csv(const std::vector<OwnRow>& rows) {
  std::string text = own_header;
  for (const OwnRow& row : rows) text += row.text();
  return text;
}

/// One host for each rate: n1, n2...
inline std::vector<OwnRow> hosts_at(const std::vector<double>& rates) {
  std::vector<OwnRow> rows;
  for (const double rate : rates)
    rows.push_back({.host = fmt::format("n{}", rows.size() + 1), .rate = rate});
  return rows;
}

inline fleet::Fleet judged(const Files& files, const fleet::Criteria& criteria = {}) {
  const ScratchFolder folder;
  for (const auto& [name, content] : files) folder.write(name, content);
  return judge_fleet(fleet::read_results(std::vector{folder.path().string()}, criteria));
}

inline fleet::Fleet judged(const std::vector<OwnRow>& rows) {
  return judged(Files{{"rows.csv", own_csv(rows)}});
}

inline std::string failed_in(const fleet::Fleet& all) { return all.hosts_with(Verdict::fail); }
inline std::string doubted_in(const fleet::Fleet& all) {
  return all.hosts_with(Verdict::inconclusive);
}

inline std::string text_of(const std::vector<Finding>& findings) {
  std::string text;
  for (const Finding& finding : findings) text += describe(finding) + '\n';
  return text;
}

inline std::string findings_on(const fleet::Fleet& all, std::string_view host) {
  const auto found = std::ranges::find(all.hosts, host, &fleet::Host::name);
  return found == all.hosts.end() ? "no such host" : text_of(found->findings);
}

inline std::string replaced(std::string text, std::string_view old, std::string_view fresh) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += fresh.size())
    text.replace(at, old.size(), fresh);
  return text;
}

}  // namespace hotsoak::test
