#include "model/facts.hpp"

#include <boost/pfr.hpp>

#include "base/names.hpp"

namespace hotsoak {
namespace {

template <class T>
bool fill_fact(const Value& value, T& member) {
  if (const auto* held = std::get_if<T>(&value)) member = *held;
  return std::holds_alternative<T>(value);
}

bool fill_fact(const Value& value, double& member) {
  const auto* whole = std::get_if<std::int64_t>(&value);
  if (whole != nullptr) member = static_cast<double>(*whole);
  return whole != nullptr || fill_fact<double>(value, member);
}

template <Named T>
bool fill_fact(const Value& value, T& member) {
  const auto* name = std::get_if<std::string>(&value);
  const auto named = name == nullptr ? std::nullopt : find_named<T>(*name);
  member = named.value_or(member);
  return named.has_value();
}

template <class T>
bool fill_fact(const Value& value, std::optional<T>& member) {
  if (T found{}; fill_fact(value, found)) member = std::move(found);
  return member.has_value();
}

void find_fact(const Fields& values, std::string_view name, auto& member) {
  if (const Value* value = values.find(name)) fill_fact(*value, member);
}

/// A group's values are named `NAME.KEY`.
void find_fact(const Fields& values, std::string_view name, Fields& group) {
  for (const auto& [key, value] : values) {
    if (key.size() > name.size() && key[name.size()] == '.' && key.starts_with(name))
      group.set(key.substr(name.size() + 1), value);
  }
}

}  // namespace

std::optional<double> number_named(const Fields& group, std::string_view name) {
  std::optional<double> number;
  find_fact(group, name, number);
  return number;
}

std::map<std::string, double> counts_in(const Fields& group) {
  std::map<std::string, double> counts;
  for (const auto& [name, value] : group) fill_fact(value, counts[name]);
  return counts;
}

template <class Facts>
Facts facts_in(const Fields& values) {
  Facts facts{};
  boost::pfr::for_each_field(facts, [&](auto& member, auto index) {
    find_fact(values, boost::pfr::get_name<decltype(index)::value, Facts>(), member);
  });
  return facts;
}

template DeviceFacts facts_in(const Fields&);
template CaseFacts facts_in(const Fields&);
template HostFacts facts_in(const Fields&);
template PciFacts facts_in(const Fields&);
template PortFacts facts_in(const Fields&);
template MemoryControllerFacts facts_in(const Fields&);
template KernelMessage facts_in(const Fields&);

}  // namespace hotsoak
