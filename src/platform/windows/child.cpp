#include "platform/windows/child.h"

#include "base/error.h"
#include "base/shell.h"
#include "platform/files.h"
#include "platform/host.h"
#include "platform/shell_variables.h"

namespace cuwhy::inline platform_layer {

namespace {

constexpr UINT kKilled = 137;  // as a shell has it on Linux

// Names are the same in any case, and the block must be sorted by them.
using VariablesByName = std::map<std::string, std::string>;

std::string name_in_capitals(std::string name) {
  for (char& c : name) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return name;
}

VariablesByName variables_for(const Command& command) {
  VariablesByName variables;
  for (const auto& entry : own_account().variables)
    variables[name_in_capitals(entry.substr(0, entry.find('=', 1)))] = entry;
  for (const auto& [name, value] : command.variables) {
    variables.erase(name_in_capitals(name));
    // The loader takes no other separator there.
    if (value)
      variables[name_in_capitals(name)] =
          name + "=" + (name == "PATH" ? replace_all(*value, "/", "\\") : *value);
  }
  return variables;
}

std::optional<fs::path> program_for(const Command& command, const VariablesByName& variables) {
  const auto& word = command.arguments.front();
  if (files::has_folder(word)) return program_at(files::tidy(command.folder / word));
  const auto path = variables.contains("PATH") ? variables.at("PATH").substr(5) : "";
  return find_program(word, paths_of(filtered(split(replace_all(path, "\"", ""), ';'),
                                              [](auto& one) { return !one.empty(); })));
}

// cmd reads a batch file's arguments as commands, and some characters cannot be hidden from it.
std::string batch_line(const Strings& words) {
  std::string line;
  for (const auto& word : words) {
    if (word.find_first_of("\"%\r\n") != std::string::npos)
      throw Error(tr("a batch file cannot safely be given `{0}`", word));
    const bool plain = !word.empty() && word.find_first_of(" \t&|<>^(),;=!") == std::string::npos;
    line += (plain ? word : '"' + word + '"') + " ";
  }
  return "cmd /d /v:off /s /c \"" + line + "\"";
}

Handle copy_to_inherit(HANDLE source) {
  HANDLE copy = nullptr;
  const auto self = ::GetCurrentProcess();
  ::DuplicateHandle(self, source, self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
  return Handle(copy);
}

// The child gets these handles and no others.
class Inheritance {
 public:
  explicit Inheritance(const Launch& launch) {
    const auto nowhere = owned(::CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE,
                                             FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                                             OPEN_EXISTING, 0, nullptr));
    for (const int stream : launch.streams) {
      streams_.push_back(
          copy_to_inherit(handle_of(stream) != nullptr ? handle_of(stream) : nowhere.get()));
      handles_.push_back(streams_.back().get());
    }
    for (const int descriptor : launch.inherited) {
      handles_.push_back(handle_of(descriptor));
      ::SetHandleInformation(handles_.back(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    }
    SIZE_T size = 0;
    ::InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
    list_.resize(size);
    start.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(list_.data());
    ::InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size);
    ::UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                handles_.data(), handles_.size() * sizeof(HANDLE), nullptr,
                                nullptr);
    auto& info = start.StartupInfo;
    info.cb = sizeof start;
    info.dwFlags = STARTF_USESTDHANDLES;
    std::tie(info.hStdInput, info.hStdOutput, info.hStdError) =
        std::tie(handles_[0], handles_[1], handles_[2]);
  }
  Inheritance(const Inheritance&) = delete;
  Inheritance& operator=(const Inheritance&) = delete;
  ~Inheritance() { ::DeleteProcThreadAttributeList(start.lpAttributeList); }

  STARTUPINFOEXW start{};

 private:
  std::vector<Handle> streams_;
  std::vector<HANDLE> handles_;
  std::vector<char> list_;
};

// Suspended, so that it starts nothing before it is in its job. Gives Windows' error, or 0.
DWORD create_process(const Command& command, const Launch& launch, PROCESS_INFORMATION& made) {
  const auto variables = variables_for(command);
  auto program = program_for(command, variables);
  if (!program) return ERROR_FILE_NOT_FOUND;
  auto words = command.arguments;
  words.front() = replace_all(*program, "/", "\\");
  const bool batch = has(Strings{".bat", ".cmd"}, lower(program->extension().string()));
  if (batch) program = fs::path(narrowed(fetched(::GetSystemDirectoryW))) / "cmd.exe";
  auto line = widened(batch ? batch_line(words) : join(mapped(words, windows_argument), " "));
  std::wstring block;
  for (const auto& variable : variables) block += widened(variable.second) + L'\0';
  Inheritance inheritance(launch);
  // With a console of its own, one that cleans up survives the closing of the window.
  const bool cleans_up = launch.outlives_parent && launch.streams[1] == Launch::kNowhere;
  const DWORD flags = (cleans_up ? CREATE_NO_WINDOW : 0) | CREATE_SUSPENDED |
                      CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT |
                      (launch.own_session || launch.blocks_signals ? CREATE_NEW_PROCESS_GROUP : 0);
  const auto folder = command.folder.empty() ? L"" : system_name(command.folder);
  const bool started = ::CreateProcessW(
      system_name(*program).c_str(), line.data(), nullptr, nullptr, TRUE, flags, block.data(),
      folder.empty() ? nullptr : folder.c_str(), &inheritance.start.StartupInfo, &made);
  return started ? 0 : ::GetLastError();
}

}  // namespace

Child::Child(const Command& command, const Launch& launch)
    : job_(::CreateJobObjectW(nullptr, nullptr)) {
  if (!job_) throw Error(tr("cannot start a process: {0}", error_in_words()));
  if (!launch.outlives_parent) set_limits(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
  PROCESS_INFORMATION made{};
  if (const DWORD error = create_process(command, launch, made)) {
    write_all(
        launch.streams[2],
        "cuwhy: cannot start " + printable(command.arguments.front()) + ": " +
            (error == ERROR_FILE_NOT_FOUND ? "No such file or directory" : error_in_words(error)) +
            "\n");
    unstarted_ = error == ERROR_FILE_NOT_FOUND ? 127 : 126;
    return;
  }
  process_.reset(made.hProcess);
  id_ = static_cast<int>(made.dwProcessId);
  ::AssignProcessToJobObject(job_.get(), process_.get());
  ::ResumeThread(Handle(made.hThread).get());
}

void Child::set_limits(DWORD limits) const {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION information{};
  information.BasicLimitInformation.LimitFlags = limits;
  ::SetInformationJobObject(job_.get(), JobObjectExtendedLimitInformation, &information,
                            sizeof information);
}

bool Child::ends_within(std::chrono::milliseconds time) const {
  const auto wait = static_cast<DWORD>(std::min<std::int64_t>(time.count(), INFINITE));
  return !process_ || ::WaitForSingleObject(process_.get(), wait) == WAIT_OBJECT_0;
}

int Child::status() const {
  DWORD code = unstarted_;
  if (process_) ::GetExitCodeProcess(process_.get(), &code);
  return static_cast<int>(code);
}

int Child::running() const {
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION counts{};
  ::QueryInformationJobObject(job_.get(), JobObjectBasicAccountingInformation, &counts,
                              sizeof counts, nullptr);
  return static_cast<int>(counts.ActiveProcesses);
}

void Child::kill_all() const { ::TerminateJobObject(job_.get(), kKilled); }

void Child::spare_all() const { set_limits(0); }

}  // namespace cuwhy::inline platform_layer
