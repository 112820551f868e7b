#include "model/messages.hpp"

#include <array>
#include <nlohmann/json.hpp>
#include <tuple>

#include "model/stored/json.hpp"

// Both ends are the same executable, so a message is just its alternative's index and its members.
namespace hotsoak::message {
namespace {

auto members(Assign& sent) {
  return std::tie(sent.planned, sent.device, sent.report_samples, sent.partners);
}
auto members(Go& /*sent*/) { return std::tie(); }
auto members(Finish& /*sent*/) { return std::tie(); }
auto members(Heartbeat& sent) {
  return std::tie(sent.step, sent.allowance, sent.waits_for_others, sent.status);
}
auto members(Ready& /*sent*/) { return std::tie(); }
auto members(Sample& sent) { return std::tie(sent.number, sent.time, sent.rate, sent.unit); }
auto members(Partial& sent) { return std::tie(sent.record, sent.latest); }
auto members(Result& sent) { return std::tie(sent.record); }
auto members(Watch& sent) { return std::tie(sent.devices, sent.interval); }
auto members(Poll& sent) { return std::tie(sent.device); }
auto members(Reading& sent) { return std::tie(sent); }
auto members(GpuFacts& sent) { return std::tie(sent.device, sent.facts); }
auto members(LostGpus& sent) { return std::tie(sent.numbers); }
auto members(Note& sent) { return std::tie(sent.text); }
auto members(DriverReport& sent) {
  return std::tie(sent.state, sent.detail, sent.built_for, sent.driver_supports, sent.gpus);
}

Json write(const auto& member) { return member; }
Json write(const Seconds& member) { return member.count(); }
void read(const Json& json, auto& member) { json.get_to(member); }
void read(const Json& json, Seconds& member) { member = Seconds(json.get<double>()); }

template <std::size_t... Index>
Message alternative(std::size_t index, std::index_sequence<Index...> /*all*/) {
  return std::array{Message(std::in_place_index<Index>)...}.at(index);
}

}  // namespace

std::string encode(Message message) {
  Json json = Json::array({message.index()});
  const auto write_all = [&](const auto&... member) { (json.push_back(write(member)), ...); };
  std::visit([&](auto& held) { std::apply(write_all, members(held)); }, message);
  return dump(json);
}

Message decode(std::string_view line) {
  const Json json = Json::parse(line);
  Message message =
      alternative(json.at(0), std::make_index_sequence<std::variant_size_v<Message>>());
  std::size_t position = 0;
  const auto read_all = [&](auto&... member) { (read(json.at(++position), member), ...); };
  std::visit([&](auto& held) { std::apply(read_all, members(held)); }, message);
  return message;
}

}  // namespace hotsoak::message
