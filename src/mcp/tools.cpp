#include "mcp/tools.h"

#include <climits>

#include "app/answer.h"
#include "app/built_in.h"
#include "base/error.h"
#include "inspect/environment/interpreter.h"
#include "platform/files.h"
#include "project/declarations.h"
#include "render/cluster_report.h"
#include "render/fix_report.h"
#include "render/json_report.h"

namespace cuwhy::inline mcp_layer {

namespace {

constexpr int kLongestWatch = 60;

struct Parameter {
  const char* name;
  const char* type;  // of JSON Schema; an array holds strings
  const char* description;
};

struct Tool {
  const char* name;
  const char* description;
  std::vector<Parameter> parameters;
  std::string (*answer)(const Json& arguments, Language language);
};

// A device or a pipe could be the server's own input, or never end.
std::string checked_path(const std::string& path) {
  std::error_code ignored;
  const auto status = fs::status(fs::path(path), ignored);
  if (path == "-" ||
      (fs::exists(status) && !fs::is_regular_file(status) && !fs::is_directory(status)))
    throw Error(tr("`{0}` is neither a file nor a folder", path));
  return path;
}

Request request_of(const Json& arguments) {
  Request request;
  request.target = {
      .environment = arguments.value("env", ""),
      .requirements = requirements_file_in(checked_path(arguments.value("requirements", ""))),
      .snapshot = checked_path(arguments.value("machine", "")),
      .gpu = arguments.value("gpu", ""),
      .driver = arguments.value("driver", ""),
      .python = arguments.value("python", ""),
      .project = arguments.value("project", "")};
  request.logs = mapped(arguments.value("paths", Strings()), checked_path);
  if (arguments.contains("text"))
    request.text = [text = arguments["text"].get<std::string>()] { return text; };
  request.pid = arguments.value("pid", 0);
  request.job = arguments.value("job", "");
  request.watch_seconds =
      std::clamp(arguments.value("seconds", request.watch_seconds), 1, kLongestWatch);
  request.tried = arguments.value("tried", Strings());
  request.log_only = arguments.value("log_only", false);
  return request;
}

int count_given(const Json& arguments, const Strings& names) {
  return static_cast<int>(
      std::ranges::count_if(names, [&](auto& name) { return arguments.contains(name); }));
}

std::string explain_for_agent(const Json& arguments, Language language) {
  const auto request = request_of(arguments);
  const bool has_input =
      request.text || !request.logs.empty() || request.pid > 0 || !request.job.empty();
  if (!has_input || count_given(arguments, {"text", "paths", "pid", "job"}) != 1)
    throw Error(tr("give one of {0}", "`text`, `paths`, `pid`, `job`"));
  const auto evidence = evidence_for(request);
  const auto answer = answer_to(evidence);
  return evidence.job ? job_as_json(answer, *evidence.job, language)
                      : answer_as_json(answer, language);
}

std::string check_for_agent(const Json& arguments, Language language) {
  return answer_as_json(answer_to(evidence_for(request_of(arguments))), language);
}

// Unlike `cuwhy fix`, it asks neither the environment's Python nor an installer.
std::string plan_for_agent(const Json& arguments, Language language) {
  if (count_given(arguments, {"text", "paths", "requirements"}) > 1)
    throw Error(tr("give one of {0}", "`text`, `paths`, `requirements`"));
  auto request = request_of(arguments);
  request.from_active_environment = true;
  FixRequest fix;
  fix.target = request.target;
  // The environment may have come with a stranger's repository.
  fix.parser = any_python().value_or("python3");
  fix.pypi_only = arguments.value("pypi_only", false);
  fix.torch_mirror = arguments.value("torch_mirror", "");
  return fix_plan_as_json(plan_fix(fix, evidence_for(request), built_in_knowledge()), std::nullopt,
                          language);
}

std::vector<Tool> all_tools() {
  const Parameter text{"text", "string",
                       "The job's output or traceback, as much of it as you have"};
  const Parameter paths{"paths", "array", "Log files of one job, or folders of them"};
  const Parameter requirements{"requirements", "string",
                               "A project's folder, or its requirements.txt, environment.yml or "
                               "pyproject.toml: judge what it would install"};
  const auto with_target = [](std::vector<Parameter> own) {
    append(own,
           {{"env", "string",
             "The folder or the Python of the job's environment (default: the one that the "
             "traceback names, or the server's own)"},
            {"gpu", "string",
             "Judge for this GPU, such as 'RTX 3090' or sm_86, and not for this machine's"},
            {"driver", "string", "Judge for this driver version"},
            {"python", "string", "Judge for this Python version"},
            {"machine", "string", "A file from `cuwhy snapshot` that describes another machine"}});
    return own;
  };
  return {
      {"explain",
       "Name the root cause of a failed PyTorch or CUDA job from its output, or say why a running "
       "job is stuck or slow. "
       "It also reads the installed binaries, the GPUs and the driver. Give one of text, paths, "
       "pid and job. "
       "A cause is settled only if `verdict` is `diagnosed`; otherwise follow `next_step`.",
       with_target(
           {text,
            paths,
            {"pid", "integer", "A running process, which is watched but never disturbed (Linux)"},
            {"job", "string", "The id of a Slurm job"},
            {"seconds", "integer", "How long to watch a running job: 1 to 60 (default: 6)"},
            {"tried", "array", "Remedies that did not help, such as smaller-batch or reboot"},
            {"log_only", "boolean", "The log comes from another machine, so leave this one out"}}),
       explain_for_agent},
      {"check",
       "Check a Python environment against this machine's GPUs and driver, without importing "
       "anything. "
       "With `requirements`, check what a project would install.",
       with_target({requirements}), check_for_agent},
      {"plan_fix",
       "Plan the smallest repair for a failure (text or paths), for a project's requirements, or "
       "else for what `check` finds. "
       "`repair` holds the commands and patches. Nothing is installed or edited.",
       with_target({text,
                    paths,
                    requirements,
                    {"project", "string", "The project's folder, whose source is scanned"},
                    {"pypi_only", "boolean", "Plan only from what PyPI and its mirrors have"},
                    {"torch_mirror", "string", "A mirror of torch's own index"}}),
       plan_for_agent}};
}

bool is_of_type(const Json& value, std::string_view type) {
  if (type == "integer") return value.is_number_integer() && value >= 0 && value <= INT_MAX;
  if (type == "array")
    return value.is_array() &&
           std::ranges::all_of(value, [](auto& one) { return one.is_string(); });
  return value.type_name() == type;
}

// Models often write null for what they leave out.
Json checked_arguments(const Tool& tool, const Json& given) {
  auto arguments = Json::object();
  for (const auto& [name, value] : given.items()) {
    const auto* parameter = find_by(tool.parameters, &Parameter::name, name);
    if (parameter == nullptr) throw Error(tr("`{0}` takes no argument `{1}`", tool.name, name));
    if (value.is_null()) continue;
    if (!is_of_type(value, parameter->type))
      throw Error(tr("`{0}` must be of the type {1}", name, parameter->type));
    arguments[name] = value;
  }
  return arguments;
}

Json as_content(const std::string& text) {
  return Json::array({{{"type", "text"}, {"text", text}}});
}

}  // namespace

Json describe_tools() {
  const auto answer =
      Json::parse(R"({"type": "object", "required": ["verdict", "causes"], "properties": {
      "verdict": {"enum": ["diagnosed", "undecided", "unrecognised", "inconclusive", "healthy"]},
      "causes": {"type": "array", "items": {"type": "object", "required": ["id", "confidence", "summary", "evidence", "fixes"]}}}})");
  auto described = Json::array();
  for (const auto& tool : all_tools()) {
    auto properties = Json::object();
    for (const auto& [name, type, description] : tool.parameters) {
      properties[name] = {{"type", type}, {"description", description}};
      if (properties[name]["type"] == "array") properties[name]["items"] = {{"type", "string"}};
    }
    described.push_back(
        {{"name", tool.name},
         {"description", tool.description},
         {"inputSchema",
          {{"type", "object"}, {"properties", properties}, {"additionalProperties", false}}},
         {"outputSchema", answer},
         {"annotations", {{"readOnlyHint", true}, {"openWorldHint", false}}}});
  }
  return described;
}

std::optional<Json> call_tool(const std::string& name, const Json& arguments,
                              Language language) try {
  const auto tools = all_tools();
  const Tool* tool = find_by(tools, &Tool::name, name);
  if (tool == nullptr) return std::nullopt;
  const auto answer = Json::parse(tool->answer(checked_arguments(*tool, arguments), language));
  return Json{{"content", as_content(json_text(answer, -1))},
              {"structuredContent", answer},
              {"isError", false}};
} catch (const std::exception& error) {
  return Json{{"content", as_content(reason_of(error).in(language))}, {"isError", true}};
}

}  // namespace cuwhy::inline mcp_layer
