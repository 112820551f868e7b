#include "model/messages.hpp"

#include <array>

#include "model/stored/keys.hpp"

// Both ends are the same executable, so a message is its index in the variant, and its members.
namespace hotsoak::message {
namespace {

template <std::size_t... Index>
Message alternative(std::size_t index, std::index_sequence<Index...> /*all*/) {
  return std::array{Message(std::in_place_index<Index>)...}.at(index);
}

}  // namespace

std::string encode(const Message& message) {
  const auto members = [](const auto& held) { return stored::write(held); };
  return dump(Json::array({message.index(), std::visit(members, message)}));
}

Message decode(std::string_view line) {
  const Json json = Json::parse(line);
  Message message =
      alternative(json.at(0), std::make_index_sequence<std::variant_size_v<Message>>());
  std::visit([&](auto& held) { stored::read(json.at(1), held); }, message);
  return message;
}

}  // namespace hotsoak::message
