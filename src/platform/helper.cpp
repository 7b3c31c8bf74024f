#include "platform/helper.h"

#include <cstdlib>

#include "base/error.h"
#include "platform/helper_link.h"

namespace cuwhy::inline platform_layer {
namespace {

constexpr const char* kHelperFlag = "--internal-helper";
// Followed by a descriptor, it stands in for arguments that come through that channel.
constexpr const char* kChannelFlag = "--channel";

// Empty in a program that does not call run_if_helper, where a copy would start all over again.
std::string this_program;

auto& helper_bodies() {
  static std::map<std::string, HelperFunction::Body> bodies;
  return bodies;
}

// The number of lists, and each after its length.
Strings flattened(const HelperArguments& arguments) {
  Strings words{std::to_string(arguments.size())};
  for (const auto& list : arguments) {
    words.push_back(std::to_string(list.size()));
    words.insert(words.end(), list.begin(), list.end());
  }
  return words;
}

HelperArguments unflattened(const auto& next_word) {
  HelperArguments arguments(std::stoul(next_word()));
  for (auto& list : arguments)
    std::generate_n(std::back_inserter(list), std::stoul(next_word()), next_word);
  return arguments;
}

}  // namespace

void Channel::send(const std::string& message) const {
  send_on_link(descriptor(), {message.c_str(), message.size() + 1});
}

std::optional<std::string> Channel::receive(std::optional<std::chrono::milliseconds> patience) {
  while (heard_.find('\0') == std::string::npos) {
    const auto bytes = closed_ ? std::nullopt : receive_on_link(descriptor(), patience);
    if (!bytes) return std::nullopt;
    heard_ += *bytes;
    closed_ = bytes->empty();
  }
  auto message = heard_.substr(0, heard_.find('\0'));
  heard_.erase(0, message.size() + 1);
  return message;
}

HelperFunction::HelperFunction(const char* name, Body body) noexcept : name(name) {
  helper_bodies()[name] = body;
}

Strings HelperFunction::command(const HelperArguments& arguments) const {
  auto words = flattened(arguments);
  words.insert(words.begin(), {this_program, kHelperFlag, name});
  return words;
}

Helper::Helper(const HelperFunction& function, const HelperArguments& arguments, Launch launch)
    : to_be_ended_(!launch.outlives_parent) {
  auto [ours, theirs] = make_link();
  socket_ = std::move(ours);
  launch.inherited.push_back(theirs.number());
  id_ = start_process(
      {{this_program, kHelperFlag, function.name, kChannelFlag, name_for_child(theirs)}}, launch);
  theirs.close();
  for (const auto& word : flattened(arguments)) send(word);
}

std::string Helper::end() {
  const auto status = std::exchange(to_be_ended_, false) ? end_process(id_) : std::nullopt;
  return status ? wait_status_in_words(*status) : "";
}

void run_if_helper(const Strings& words) {
  this_program = program_of_helpers();
  if (words.size() < 4 || words[1] != kHelperFlag) return;
  // No exit handler runs, since a driver's may hang.
  try {
    become_helper(words[2]);
    const bool has_channel = words[3] == kChannelFlag;
    Channel parent(has_channel ? link_from_parent(words.at(4)) : Descriptor());
    std::size_t place = 3;
    const auto next_word = [&] {
      return has_channel ? parent.receive().value() : words.at(place++);
    };
    helper_bodies().at(words[2])(unflattened(next_word), parent);
  } catch (...) {
    end_helper(1);
  }
  end_helper(0);
}

HelperArguments with_command(HelperArguments arguments, const Command& command) {
  Strings variables;
  for (const auto& [name, value] : command.variables)
    variables.push_back(value ? name + "=" + *value : name);
  arguments.insert(arguments.end(), {command.arguments, variables, {command.folder.string()}});
  return arguments;
}

Command command_in(const HelperArguments& arguments) {
  const auto lists = arguments.end() - 3;
  Command command{lists[0], {}, lists[2].at(0)};
  for (const auto& variable : lists[1]) {
    const auto equals = variable.find('=');
    auto& value = command.variables[variable.substr(0, equals)];
    if (equals != std::string::npos) value = variable.substr(equals + 1);
  }
  return command;
}

}  // namespace cuwhy::inline platform_layer
