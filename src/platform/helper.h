#pragma once

#include "platform/descriptor.h"
#include "platform/process.h"

// Parts of cuwhy that need a process of their own. Each runs in a new copy of the program, which a
// hidden argument sends to it, and so knows only what it is told.
namespace cuwhy::inline platform_layer {

// Carries messages both ways. A message holds no NUL.
class Channel {
 public:
  explicit Channel(Descriptor socket = Descriptor()) : socket_(std::move(socket)) {}

  void send(const std::string& message) const;
  // Nothing if the other end is closed, or is silent for `patience`.
  std::optional<std::string> receive(std::optional<std::chrono::milliseconds> patience = {});
  [[nodiscard]] bool closed() const { return closed_; }
  [[nodiscard]] int descriptor() const { return socket_.number(); }

 protected:
  Descriptor socket_;

 private:
  std::string heard_;
  bool closed_ = false;
};

using HelperArguments = std::vector<Strings>;

// Define each as a constant outside any function. `ps` shows its name, so `pkill cuwhy` spares it.
struct HelperFunction {
  using Body = void (*)(const HelperArguments& arguments, Channel& parent);
  HelperFunction(const char* name, Body body) noexcept;

  // The words of a command that runs it, with no channel.
  [[nodiscard]] Strings command(const HelperArguments& arguments) const;

  const char* name;
};

// A running helper, and the channel to it.
class Helper : public Channel {
 public:
  // Throws Error.
  Helper(const HelperFunction& function, const HelperArguments& arguments, Launch launch = {});
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper() { end(); }

  [[nodiscard]] int id() const { return id_; }
  // Kills it, unless it is to outlive its parent. Gives how it ended, in words, if that is known.
  std::string end();

 private:
  int id_ = 0;
  bool to_be_ended_;
};

// Call it first in main. It does not return in a helper.
void run_if_helper(const Strings& words);

// A command as three lists of a helper's arguments, which stand last, and back.
HelperArguments with_command(HelperArguments arguments, const Command& command);
Command command_in(const HelperArguments& arguments);

}  // namespace cuwhy::inline platform_layer
