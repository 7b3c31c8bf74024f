#pragma once

#include <filesystem>
#include <limits>
#include <map>
#include <optional>
#include <span>

#include "base/error.h"
#include "base/json_text.h"

// How every saved file is mapped. A type lists its keys once, for both writing and reading:
//
//   void keys(auto& key, Trial& trial) {
//     key("runs", trial.runs);
//     key("outcome", trial.outcome, AsWord{kTrialOutcomeNames});
//     key.optional("log", trial.log);
//   }
//
// The function stands in the namespace of a layer, and not in an unnamed one. A third argument is
// a form: its `save` gives the value that is written, and its `load` takes that value back.
namespace cuwhy::inline base_layer {

template <class T>
concept JsonText = std::is_same_v<T, std::string> || std::is_base_of_v<std::filesystem::path, T>;
template <class T>
concept JsonNullable = std::is_same_v<T, std::optional<typename T::value_type>>;
template <class T>
concept JsonList = std::is_same_v<T, std::vector<typename T::value_type>>;
template <class T>
concept JsonMap = std::is_same_v<T, std::map<std::string, typename T::mapped_type>>;

struct AsWord {
  std::span<const std::string_view> names;

  [[nodiscard]] std::string save(auto value) const {
    return std::string(names[static_cast<std::size_t>(value)]);
  }
  template <class Enum>
  void load(const std::string& word, Enum& value) const {
    const auto found = std::ranges::find(names, word);
    if (found == names.end()) throw Error(tr("it holds the unknown word `{0}`", word));
    value = static_cast<Enum>(found - names.begin());
  }
};

struct JsonWriter {
  Json object = Json::object();

  void operator()(const char* name, const auto& member) { object[name] = write(member); }
  void operator()(const char* name, const auto& member, auto form) {
    (*this)(name, form.save(member));
  }
  void optional(const char* name, const auto& member, auto... form) {
    (*this)(name, member, form...);
  }

  template <class T>
  static Json write(const T& value) {
    if constexpr (std::is_arithmetic_v<T> || JsonText<T> || JsonMap<T>) {
      return value;
    } else if constexpr (JsonNullable<T>) {
      return value ? write(*value) : Json();
    } else if constexpr (JsonList<T>) {
      auto list = Json::array();
      for (const auto& item : value) list.push_back(write(item));
      return list;
    } else {
      JsonWriter writer;
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): a writer changes no member
      keys(writer, const_cast<T&>(value));
      return std::move(writer.object);
    }
  }
};

// Throws Error with the place of the damage. Unknown keys are ignored.
struct JsonReader {
  const nlohmann::json* json;  // unordered, since keeping the order takes quadratic time
  bool all_optional = false;   // any key may be absent or null
  std::size_t longest_list = std::numeric_limits<std::size_t>::max();
  std::string place = {};

  void operator()(const char* name, auto&& member) const {
    const auto path = place.empty() ? name : place + "." + name;
    if (json->contains(name)) {
      at(json->at(name), path).read(member);
    } else if (!all_optional) {
      throw Error(tr("`{0}` is missing", path));
    }
  }
  void operator()(const char* name, auto& member, auto form) const {
    auto saved = form.save(member);
    (*this)(name, saved);
    form.load(saved, member);
  }
  void optional(const char* name, auto& member, auto... form) const {
    if (json->contains(name)) (*this)(name, member, form...);
  }

  template <class T>
  void read(T& value) const {
    if (json->is_null() && (all_optional || JsonNullable<T>)) return;
    if (!holds<T>()) throw Error(tr("`{0}` has the wrong type", place));
    if constexpr (std::is_arithmetic_v<T> || JsonText<T>) {
      json->get_to(value);
    } else if constexpr (JsonNullable<T>) {
      read(value.emplace());
    } else if constexpr (JsonList<T>) {
      if (json->size() > longest_list)
        throw Error(tr("`{0}` has more than {1} entries", place, std::to_string(longest_list)));
      for (const auto& item : *json) at(item, place).read(value.emplace_back());
    } else if constexpr (JsonMap<T>) {
      for (const auto& item : json->items()) at(item.value(), place).read(value[item.key()]);
    } else {
      keys(*this, value);
    }
  }

 private:
  [[nodiscard]] JsonReader at(const nlohmann::json& part, const std::string& path) const {
    return {&part, all_optional, longest_list, path};
  }
  template <class T>
  [[nodiscard]] bool holds() const {
    if (std::is_same_v<T, bool>) return json->is_boolean();
    if (std::is_unsigned_v<T>) return json->is_number_unsigned();
    if (std::is_integral_v<T>) return json->is_number_integer();
    if (std::is_floating_point_v<T>) return json->is_number();
    if (JsonText<T>) return json->is_string();
    return JsonNullable<T> || (JsonList<T> ? json->is_array() : json->is_object());
  }
};

// A whole file, with the number of its format first.
Json saved_as(int format, const auto& value) {
  Json json{{"format", format}};
  json.update(JsonWriter::write(value));
  return json;
}

template <class T>
T read_saved(int format, std::string_view text) {
  const auto json = nlohmann::json::parse(text, nullptr, false);
  if (!json.contains("format")) throw Error(tr("it is damaged, or cuwhy did not write it"));
  if (json["format"] != format) throw Error(tr("it was written by a later cuwhy"));
  try {
    T value;
    JsonReader{&json}.read(value);
    return value;
  } catch (const Error& error) {
    throw Error(tr("it is damaged: {0}", error.text()));
  }
}

}  // namespace cuwhy::inline base_layer
