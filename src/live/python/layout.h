#pragma once

#include <span>

namespace cuwhy::inline live_layer {

// Where one release of CPython keeps what a stack is made of, in bytes from the start of each
// struct. It is -1 where the release has no such field. scripts/refresh-layouts makes the table.
struct PythonLayout {
  int minor;
  bool free_threaded;

  int runtime_interpreter;
  int interpreter_next;
  int interpreter_thread;
  int thread_next;
  int thread_interpreter;
  int thread_frame;
  int cframe_frame;  // where `thread_frame` leads to a frame of C first

  // From 3.13 the runtime publishes four of the above, which change between patch releases.
  int published_runtime_interpreter;
  int published_interpreter_next;
  int published_interpreter_thread;
  int published_thread_frame;

  int frame_back;
  int frame_code;
  int frame_instruction;
  int frame_owner;
  int frame_locals;
  int frame_copy;  // which thread's copy of the bytecode it runs

  int code_file;
  int code_name;
  int code_first_line;
  int code_lines;
  int code_local_names;
  int code_instructions;
  int code_copies;
  int copies_first;

  int object_type;
  int object_size;
  int type_name;
  int bytes_data;
  int tuple_items;
  int long_tag;
  int long_digits;

  int text_length;
  int text_state;
  int text_kind_bit;
  int text_compact_bit;
  int text_ascii_bit;
  int text_ascii_data;
  int text_wide_data;
};

std::span<const PythonLayout> python_layouts();

}  // namespace cuwhy::inline live_layer
