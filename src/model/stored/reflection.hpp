#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/pfr.hpp>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/errors.hpp"
#include "base/names.hpp"
#include "model/stored/json.hpp"

/// Turns any plain struct into a JSON object and back, member by member. A member's key is its
/// name, unless `keys<T>` says otherwise. It reads from Json, or from any view with the same few
/// members and its own `member_of` and `for_each_member`.
namespace hotsoak::stored {

enum class Storage : std::uint8_t {
  /// Always written, and required unless the member is optional.
  plain,
  /// Always written. A file that lacks it gives the default.
  defaulted,
  /// Written as null when it is empty or zero.
  null_if_empty,
  /// Left out when it is empty or zero.
  sparse,
  /// A number that may be NaN, which JSON writes as null.
  may_be_nan,
  /// A struct whose members stand among those of its owner.
  inlined,
  never
};

/// An exception to the usual way of storing one member.
struct Key {
  std::string_view member;
  std::string_view key{};
  Storage storage = Storage::plain;
};

template <class T>
inline constexpr std::array<Key, 0> keys{};

/// For the members that `keys` does not name.
template <class T>
inline constexpr Storage usual_storage = Storage::plain;

template <class T, std::size_t Index>
consteval Key key_of() {
  constexpr std::string_view name = boost::pfr::get_name<Index, T>();
  for (const Key& listed : keys<T>) {
    if (listed.member == name)
      return {name, listed.key.empty() ? name : listed.key, listed.storage};
  }
  return {name, name, usual_storage<T>};
}

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept Map = requires { typename T::mapped_type; };
template <class T>
concept List = std::ranges::range<T> && !Map<T> && !std::same_as<T, std::string>;

/// Specialised for the few types that have a form of their own.
template <class T>
struct Form;
template <class T>
concept HasOwnForm = requires(const T& value) { Form<T>::write(value); };

inline const Json* member_of(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found == object.end() ? nullptr : &*found;
}

void for_each_member(const Json& object, auto use) {
  for (const auto& [key, value] : object.items()) use(key, value);
}

template <class T>
Json write(const T& value);
template <class T>
void read(const auto& json, T& value);

template <class T>
bool is_empty(const T& value) {
  if constexpr (requires { value.empty(); }) {
    return value.empty();
  } else if constexpr (Optional<T>) {
    return !value;
  } else {
    return value == T{};
  }
}

template <class T>
void write_members(const T& value, Json& json) {
  boost::pfr::for_each_field(value, [&](const auto& member, auto index) {
    constexpr Key key = key_of<T, decltype(index)::value>();
    if constexpr (key.storage == Storage::inlined) {
      write_members(member, json);
    } else if constexpr (key.storage == Storage::null_if_empty) {
      json[key.key] = is_empty(member) ? Json() : write(member);
    } else if constexpr (key.storage == Storage::sparse) {
      if (!is_empty(member)) json[key.key] = write(member);
    } else if constexpr (key.storage != Storage::never) {
      json[key.key] = write(member);
    }
  });
}

template <Storage How, class T>
void read_member(const auto& object, std::string_view key, T& member) {
  const auto found = member_of(object, key);
  if (!found || found->is_null()) {
    if constexpr (How == Storage::may_be_nan) {
      member = std::numeric_limits<T>::quiet_NaN();
    } else if constexpr (How == Storage::plain && !Optional<T>) {
      throw InputError(fmt::format("'{}' is missing", key));
    }
    return;
  }
  try {
    read(*found, member);
  } catch (const std::invalid_argument& error) {
    throw InputError(fmt::format("'{}' is {}", key, error.what()));
  }
}

template <class T>
void read_members(const auto& json, T& value) {
  boost::pfr::for_each_field(value, [&](auto& member, auto index) {
    constexpr Key key = key_of<T, decltype(index)::value>();
    if constexpr (key.storage == Storage::inlined) {
      read_members(json, member);
    } else if constexpr (key.storage != Storage::never) {
      read_member<key.storage>(json, key.key, member);
    }
  });
}

/// Throws std::invalid_argument, to which read_member adds the key.
void require(bool holds, const auto& json, std::string_view kind) {
  if (!holds) throw std::invalid_argument(fmt::format("{:.40}, which is no {}", dump(json), kind));
}

/// The library would take -1 for a vast count and 0.5 for 0. Other programs write 6 as `6.0`.
template <std::integral T>
T whole_number(const auto& json) {
  if (json.is_number_unsigned() && std::in_range<T>(json.template get<std::uint64_t>()))
    return json.template get<T>();
  const double real = json.is_number() ? json.template get<double>() : NAN;
  require(real == std::trunc(real) && std::abs(real) <= 0x1p53 &&
              std::in_range<T>(static_cast<std::int64_t>(real)),
          json, "whole number in its range");
  return static_cast<T>(real);
}

template <class T>
Json write(const T& value) {
  if constexpr (HasOwnForm<T>) {
    return Form<T>::write(value);
  } else if constexpr (Named<T>) {
    return name_of(value);
  } else if constexpr (Optional<T>) {
    return value ? write(*value) : Json();
  } else if constexpr (Map<T>) {
    Json object = Json::object();
    for (const auto& [key, element] : value) object[key] = write(element);
    return object;
  } else if constexpr (List<T>) {
    Json array = Json::array();
    for (const auto& element : value) array.push_back(write(element));
    return array;
  } else if constexpr (std::is_aggregate_v<T>) {
    Json object = Json::object();
    write_members(value, object);
    return object;
  } else {
    return value;
  }
}

template <class T>
void read_scalar(const auto& json, T& value) {
  if constexpr (Named<T>) {
    const auto named =
        json.is_string() ? find_named<T>(json.template get<std::string_view>()) : std::nullopt;
    require(named.has_value(), json, "known name");
    value = named.value_or(T{});
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(whole_number<std::underlying_type_t<T>>(json));
  } else if constexpr (std::same_as<T, bool>) {
    require(json.is_boolean(), json, "truth value");
    value = json.template get<bool>();
  } else if constexpr (std::integral<T>) {
    value = whole_number<T>(json);
  } else if constexpr (std::floating_point<T>) {
    require(json.is_number(), json, "number");
    value = json.template get<T>();
  } else {
    require(json.is_string(), json, "text");
    value = json.template get<std::string_view>();
  }
}

template <class T>
void read(const auto& json, T& value) {
  if constexpr (HasOwnForm<T>) {
    Form<T>::read(json, value);
  } else if constexpr (Optional<T>) {
    read(json, value.emplace());
  } else if constexpr (Map<T>) {
    require(json.is_object(), json, "object");
    for_each_member(json, [&](std::string_view key, const auto& element) {
      read(element, value[std::string(key)]);
    });
  } else if constexpr (List<T>) {
    require(json.is_array(), json, "list");
    if constexpr (requires { value.reserve(0); }) value.reserve(value.size() + json.size());
    for (const auto& stored : json) {
      typename T::value_type element{};
      read(stored, element);
      value.insert(value.end(), std::move(element));
    }
  } else if constexpr (std::is_aggregate_v<T>) {
    require(json.is_object(), json, "object");
    read_members(json, value);
  } else {
    read_scalar(json, value);
  }
}

/// Throws InputError if it is not there, unless it is optional.
template <class T>
T member_at(const auto& object, std::string_view key) {
  T member{};
  read_member<Storage::plain>(object, key, member);
  return member;
}

}  // namespace hotsoak::stored
