#pragma once

#include <map>
#include <memory>

#include "authoring/fact_types.h"
#include "platform/path.h"

// Build-time code: it turns the files under knowledge/ into what the program embeds.
namespace cuwhy::inline authoring_layer {

// A log that a knowledge file carries, with what must be said of it.
struct Example {
  std::string place;
  std::string log;
  std::vector<std::pair<std::string, std::string>> given;  // facts that stand for an inspection
  Strings tried;
  std::string cause;  // of the file, if it is a cause's
  bool near_miss = false;
  std::string instead;
  std::string confidence;
  std::string says;
  std::string verdict;
  Strings among;
  std::vector<Condition> facts;
};

// A message as its source prints it.
struct PrintedText {
  std::string place;
  std::string text;
};

// A name that a file uses, to be checked once all files are read.
struct Reference {
  enum class To { Fact, Cause, Step, Remedy, Subject };  // the last is a fact that has subjects
  To to;
  std::string name;
  std::string place;
};

struct Sources {
  Knowledge knowledge;
  std::vector<Example> examples;
  std::vector<Reference> references;
  std::vector<Strings> literals;  // for each pattern: every match holds one of them
  Strings written_patterns;       // each with its place
  std::vector<PrintedText> wordings;
  std::map<std::string, std::string> lists;  // the alternatives that `(?&name)` stands for
  std::map<std::string, FactDeclaration> facts;
  std::vector<std::pair<std::string, Condition>> conditions;  // each with its place
  Strings problems;                                           // each starts with its file
  std::shared_ptr<std::string> bulk = std::make_shared<std::string>();

  // Appends to the knowledge's bulk.
  Slice store(std::string_view bytes);
};

// Reads, checks and indexes a knowledge folder. What is wrong is left out and listed in `problems`.
Sources load_sources(const fs::path& folder);

// Adds a problem for each fact or cause that the C++ under `folder` names and no file declares.
void check_names_in_code(Sources& sources, const fs::path& folder);

// The stages of load_sources.
void load_toml_file(Sources& sources, const fs::path& file);
void load_tables(Sources& sources, const fs::path& folder);
void load_sorted_tables(Sources& sources, const fs::path& folder);
void check_references(Sources& sources);

}  // namespace cuwhy::inline authoring_layer
