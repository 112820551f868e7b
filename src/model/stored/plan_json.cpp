#include "model/stored/whole_numbers.hpp"

namespace hotsoak {
namespace {

Json json_of(const SettleRule& rule) {
  return {{"min_seconds", rule.min_time.count()},
          {"bin_seconds", rule.bin.count()},
          {"window_seconds", rule.window.count()},
          {"plateau", rule.plateau},
          {"share_of_best", rule.share_of_best},
          {"least_rate", rule.least_rate},
          {"temperature_slope", rule.temperature_slope},
          {"temperature_window_seconds", rule.temperature_window.count()}};
}

std::optional<SettleRule> settle_rule_from(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return SettleRule{.min_time = seconds_at(json, "min_seconds"),
                    .bin = seconds_at(json, "bin_seconds"),
                    .window = seconds_at(json, "window_seconds"),
                    .plateau = json.at("plateau"),
                    .share_of_best = json.at("share_of_best"),
                    .least_rate = json.at("least_rate"),
                    .temperature_slope = json.at("temperature_slope"),
                    .temperature_window = seconds_at(json, "temperature_window_seconds")};
}

Json json_of(const StopRule& stop) {
  return {{"warmup_samples", stop.warmup_samples},
          {"min_samples", stop.min_samples},
          {"max_samples", or_null(stop.max_samples)},
          {"min_seconds", stop.min_time.count()},
          {"max_seconds", stop.max_time.count()},
          {"stable_within", stop.stable_within},
          {"settle", stop.settle ? json_of(*stop.settle) : Json()}};
}

StopRule stop_rule_from(const Json& json) {
  return {.warmup_samples = whole_at(json, "warmup_samples"),
          .min_samples = whole_at(json, "min_samples"),
          .max_samples = optional_whole_at(json, "max_samples"),
          .min_time = seconds_at(json, "min_seconds"),
          .max_time = seconds_at(json, "max_seconds"),
          .stable_within = json.at("stable_within"),
          .settle = settle_rule_from(json.at("settle"))};
}

}  // namespace

void to_json(Json& json, const Finding& finding) {
  json = {{"check", finding.check},
          {"subject", finding.subject},
          {"fault", finding.is_fault},
          {"text", finding.text},
          {"advice", finding.advice}};
}

void from_json(const Json& json, Finding& finding) {
  finding = {.check = json.at("check"),
             .subject = json.at("subject"),
             .is_fault = json.at("fault"),
             .text = json.at("text"),
             .advice = json.at("advice")};
}

void to_json(Json& json, const ScoreTerm& term) {
  json = {{"group", term.group},         {"name", term.name},   {"unit", term.unit},
          {"reference", term.reference}, {"cases", term.cases}, {"in_overall", term.in_overall}};
}

void from_json(const Json& json, ScoreTerm& term) {
  term = {.group = json.at("group"),
          .name = json.at("name"),
          .unit = json.at("unit"),
          .reference = json.at("reference"),
          .cases = {},
          .in_overall = json.at("in_overall")};
  for (const Json& cases : json.at("cases"))
    term.cases.push_back(whole_numbers<std::vector<std::size_t>>(cases, "cases"));
}

void to_json(Json& json, const NumaNode& node) {
  json = {{"number", node.number},
          {"cpus", node.cpus},
          {"memory_bytes", count_or_null(node.memory.count)},
          {"cache_bytes", count_or_null(node.cache.count)},
          {"has_cpus", node.has_cpus}};
}

void from_json(const Json& json, NumaNode& node) {
  node = {.number = whole_at<int>(json, "number"),
          .cpus = whole_numbers<CpuList>(json.at("cpus"), "cpus"),
          .memory = {optional_whole_at(json, "memory_bytes").value_or(0)},
          .cache = {optional_whole_at(json, "cache_bytes").value_or(0)},
          .has_cpus = json.at("has_cpus")};
}

void to_json(Json& json, const Peer& peer) {
  json = {{"name", peer.name},
          {"accessible", peer.accessible},
          {"nvlinks", peer.nvlinks},
          {"route", peer.route}};
}

void from_json(const Json& json, Peer& peer) {
  peer = {.name = json.at("name"),
          .accessible = json.at("accessible"),
          .nvlinks = whole_at(json, "nvlinks"),
          .route = json.at("route")};
}

void to_json(Json& json, const DataPath& data_path) {
  json = {{"partners", data_path.partners},
          {"spans_ranks", data_path.spans_ranks},
          {"needs_own_process", data_path.needs_own_process},
          {"alone", data_path.alone},
          {"like", data_path.peer_group},
          {"nvlinks", data_path.nvlinks},
          {"far_gpu", or_null(data_path.far_gpu)},
          {"far_numa_node", or_null(data_path.far_numa_node)}};
}

void from_json(const Json& json, DataPath& data_path) {
  data_path = {.partners = json.at("partners"),
               .spans_ranks = json.at("spans_ranks"),
               .needs_own_process = json.at("needs_own_process"),
               .alone = json.at("alone"),
               .peer_group = json.at("like"),
               .nvlinks = whole_at(json, "nvlinks"),
               .far_gpu = optional_whole_at<int>(json, "far_gpu"),
               .far_numa_node = optional_whole_at<int>(json, "far_numa_node")};
}

void to_json(Json& json, const DeviceInfo& device) {
  json = {{"name", device.name},
          {"backend", device.backend},
          {"model", text_or_null(device.model)},
          {"cores", count_or_null(device.cores)},
          {"memory_bytes", count_or_null(device.memory.count)},
          {"free_memory_bytes", count_or_null(device.free_memory.count)},
          {"cache_bytes", count_or_null(device.cache.count)},
          {"cpus", device.cpus},
          {"numa_nodes", device.numa_nodes},
          {"peers", device.peers},
          {"missing_types", device.missing_types},
          {"identity", device.identity},
          {"fault", device.fault ? Json{{"outcome", name_of(device.fault->outcome)},
                                        {"reason", device.fault->reason}}
                                 : Json()}};
}

void from_json(const Json& json, DeviceInfo& device) {
  device = {.name = json.at("name"),
            .backend = json.at("backend"),
            .model = text_at(json, "model"),
            .cores = optional_whole_at(json, "cores").value_or(0),
            .memory = {optional_whole_at(json, "memory_bytes").value_or(0)},
            .free_memory = {optional_whole_at(json, "free_memory_bytes").value_or(0)},
            .cache = {optional_whole_at(json, "cache_bytes").value_or(0)},
            .cpus = whole_numbers<CpuList>(json.at("cpus"), "cpus"),
            .numa_nodes = json.at("numa_nodes"),
            .peers = json.at("peers"),
            .missing_types = json.at("missing_types"),
            .identity = json.at("identity").get<Fields>()};
  if (const Json& fault = json.at("fault"); !fault.is_null()) {
    device.fault = {.outcome = parse_outcome(text_at(fault, "outcome")),
                    .reason = fault.at("reason")};
  }
}

void to_json(Json& json, const Case& planned) {
  json = {{"case", planned.id},
          {"step", planned.step},
          {"workload", planned.workload},
          {"device", planned.device},
          {"params", planned.params},
          {"label", planned.label},
          {"seed", planned.seed},
          {"repeat", planned.repeat},
          {"stop", json_of(planned.stop)},
          {"delay_seconds", planned.delay.count()},
          {"timeout_seconds", planned.timeout.count()},
          {"inject", text_or_null(planned.inject)},
          {"cpus", planned.cpus},
          {"memory_node", or_null(planned.memory_node)},
          {"rhythm", planned.duty_cycle ? Json{{"burst_seconds", planned.duty_cycle->burst.count()},
                                               {"idle_seconds", planned.duty_cycle->idle.count()}}
                                        : Json()},
          {"crossing", or_null(planned.data_path)},
          {"references", planned.references},
          {"peak", or_null(planned.peak)},
          {"backend", text_or_null(planned.backend)}};
}

void from_json(const Json& json, Case& planned) {
  planned = {.id = whole_at(json, "case"),
             .step = whole_at(json, "step"),
             .workload = json.at("workload"),
             .device = json.at("device"),
             .params = json.at("params").get<Fields>(),
             .label = json.at("label"),
             .seed = whole_at(json, "seed"),
             .repeat = whole_at(json, "repeat"),
             .stop = stop_rule_from(json.at("stop")),
             .delay = seconds_at(json, "delay_seconds"),
             .timeout = seconds_at(json, "timeout_seconds"),
             .inject = text_at(json, "inject"),
             .cpus = whole_numbers<CpuList>(json.at("cpus"), "cpus"),
             .memory_node = optional_whole_at<int>(json, "memory_node"),
             .data_path = optional_at<DataPath>(json, "crossing"),
             .references = json.at("references"),
             .peak = optional_at<Peak>(json, "peak"),
             .backend = text_at(json, "backend")};
  if (const Json& duty_cycle = json.at("rhythm"); !duty_cycle.is_null()) {
    planned.duty_cycle = {.burst = seconds_at(duty_cycle, "burst_seconds"),
                          .idle = seconds_at(duty_cycle, "idle_seconds")};
  }
}

void to_json(Json& json, const Plan& plan) {
  json = {{"run_id", plan.run_id},
          {"host", plan.host},
          {"started", plan.started},
          {"command", plan.command},
          {"settings", plan.settings},
          {"devices", plan.devices},
          {"cases", plan.cases},
          {"left_out", plan.left_out},
          {"notes", plan.notes},
          {"findings", plan.findings},
          {"score_terms", plan.score_terms},
          {"serves_rank_zero", plan.serves_rank_zero}};
}

void from_json(const Json& json, Plan& plan) {
  plan = {.run_id = json.at("run_id"),
          .host = json.at("host"),
          .started = json.at("started"),
          .command = json.at("command"),
          .settings = json.at("settings").get<Fields>(),
          .devices = json.at("devices"),
          .cases = json.at("cases"),
          .left_out = json.at("left_out"),
          .notes = json.at("notes"),
          .findings = json.at("findings"),
          .score_terms = json.at("score_terms"),
          .serves_rank_zero = json.at("serves_rank_zero")};
}

}  // namespace hotsoak
