#pragma once

#include "base/shell.h"
#include "facts/facts.h"
#include "knowledge/compatibility.h"

// The arithmetic and joins that rules cannot do. knowledge/facts.toml lists the facts.
namespace cuwhy::inline facts_layer {

void add_named_facts(Facts& facts, const Tables& tables);

// The parts of add_named_facts.
void add_stack_facts(Facts& facts, const Tables& tables);
void add_memory_facts(Facts& facts);
void add_missing_name_facts(Facts& facts, const Tables& tables);
void add_misspelling(Facts& facts, const Tables& tables);
void add_checkpoint_key_facts(Facts& facts);
void add_failed_release(Facts& facts);
void add_missing_path(Facts& facts);

// The file or folder that the failure says is not there. Empty for any other failure.
std::string missing_path(const Facts& facts);

// Of the GPUs that are given by architecture, and of those that are given by name.
std::vector<Version> stated_capabilities(const Facts& facts);
std::vector<Version> mentioned_capabilities(const Facts& facts, const Tables& tables);
Driver driver_of(const Facts& facts);
// "x86_64", "aarch64", "jetson" or another word of `uname -m`. Some GPUs come only beside Arm.
std::string processor_of(const Facts& facts, const Tables& tables);

// The one that the commands of an answer are for.
Shell shell_of(const Facts& facts);

}  // namespace cuwhy::inline facts_layer
