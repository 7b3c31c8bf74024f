#include "render/setup_report.h"

#include "inspect/requirements/reading.h"
#include "plan/build_choice.h"
#include "render/fix_report.h"
#include "render/json_parts.h"

namespace cuwhy::inline render_layer {
namespace {

constexpr std::size_t kMostDepartures = 12;

Text age_in_words(const SetupPlan& plan) {
  const auto& age = plan.age;
  const auto month = age.era.day.substr(0, 7);
  auto words = tr("last worked on in {0}", month);
  if (age.source == Age::Source::Pins) words = tr("its latest pin is from {0}", month);
  if (age.source == Age::Source::Files) words = tr("its scripts were last written in {0}", month);
  if (!age.torch || !plan.has_torch()) return words;
  const auto torch = age.torch->str();
  return join({words, age.torch_origin.source.empty()
                          ? tr("torch was then at {0}", torch)
                          : tr("wants torch {0} ({1})", torch, age.torch_origin.place())},
              tr("; "));
}

Text machine_in_words(const SetupPlan& plan) {
  if (plan.input.gpus.empty())
    return tr("no GPU was found, so this torch may not suit yours; name it, as in `--gpu 4090`");
  std::vector<Text> parts;
  for (const auto& row : plan.machine) {
    if (row.text != tr("none found"))
      parts.push_back(row.label == tr("driver") ? tr("driver {0}", row.text) : row.text);
  }
  return join(parts, tr("; "));
}

void add_torch_row(std::vector<Detail>& rows, const SetupPlan& plan) {
  const auto& build = *plan.stack.build;
  if (!plan.age.torch || plan.age.torch->series() == build.torch.series()) return;
  auto why = plan.input.knows_machine() ? tr("the nearest on the index that suits this machine")
                                        : tr("the nearest that can be installed here");
  if (plan.newest) why = tr("the newest that suits this machine");
  rows.push_back({verbatim("torch " + plan.age.torch->str() + " -> " + build.torch.str()), why});
}

void write_packages(Document& page, const SetupPlan& plan) {
  auto stack = verbatim("Python " + plan.stack.python.str());
  if (plan.has_torch()) stack = tr("{0} and {1}", stack, name_of(*plan.stack.build));
  const auto inside = plan.environment.lexically_relative(plan.project.folder).string();
  auto words =
      tr("{0} with {1}", inside.starts_with("..") ? plan.environment.string() : inside, stack);
  std::vector<Detail> rows;
  if (plan.has_torch()) add_torch_row(rows, plan);
  if (plan.closure) {
    const auto number = plan.closure->releases.size() - (plan.has_torch() ? 1 : 0);
    const auto count =
        number > 1 ? tr("{0} other packages", std::to_string(number)) : tr("anything else");
    auto others = tr("{0} as of that month", count);
    if (!plan.age.index_has_dates)
      others = tr("{0}, at the project's pins or else the newest", count);
    words = join({words, plan.newest ? tr("{0}, the newest of each", count) : others}, tr("; "));
    for (const auto& [package, from, to, why] : plan.closure->departures)
      rows.push_back({verbatim(join({package, from, "->", to}, " ")), why});
  }
  if (rows.size() > kMostDepartures + 1 && !page.style().in_full) {
    const auto more = std::to_string(rows.size() - kMostDepartures);
    rows.resize(kMostDepartures);
    rows.push_back({{}, tr("and {0} more; `--why` lists them", more)});
  }
  page.section(tr("plan"), rows.empty() ? words : tr("{0}, except", words));
  page.table(rows);
}

Text toolkit_in_words(const Toolkit& toolkit) {
  const auto cuda = toolkit.cuda.str();
  if (toolkit.source == Toolkit::Source::Nowhere)
    return tr(
        "nvcc {0} is needed and cannot be had here, so CUDA code will not build; install "
        "micromamba, or set CUDA_HOME",
        cuda);
  const auto source = toolkit.source == Toolkit::Source::Machine ? toolkit.home.string()
                      : toolkit.source == Toolkit::Source::Pypi  ? "PyPI"
                                                                 : "conda-forge";
  return tr("nvcc {0} from {1}, for the architecture {2}", cuda, source, toolkit.architectures);
}

std::vector<Detail> steps_of_setup(const SetupPlan& plan) {
  std::vector<Detail> rows;
  const auto& project = plan.project;
  const auto inside = [&](const fs::path& path) {
    return "`" + path.lexically_relative(project.folder).string() + "`";
  };
  if (plan.interpreter().empty())
    rows.push_back({tr("fetch"), tr("Python {0}, with conda or uv, into your home folder",
                                    plan.stack.python.str())});
  for (const auto& pin : plan.needs.addresses)
    rows.push_back(
        {tr("fetch"), tr("{0}, as {1} asks", without_credentials(pin.url), pin.origin.place())});
  const auto plain = filtered(plan.closure.value_or(Closure{}).from_source,
                              [&](auto& name) { return !has(plan.built_against_torch, name); });
  if (!plain.empty())
    rows.push_back({tr("build"), tr("from source, since they have no wheel: {0}", list_of(plain))});
  if (!plan.built_against_torch.empty())
    rows.push_back({tr("build"), tr("for this torch, which can take an hour or more: {0}",
                                    list_of(plan.built_against_torch))});
  for (const auto& part : project.parts)
    rows.push_back({tr("build"), tr("the project's own package in {0}, which runs its setup code",
                                    inside(part.folder))});
  if (plan.toolkit) rows.push_back({tr("compiler"), toolkit_in_words(*plan.toolkit)});
  for (const auto& root : project.imports.further_roots)
    rows.push_back(
        {tr("path"), tr("{0} joins the environment's path, since the scripts import from there",
                        inside(root))});
  for (const auto& [name, why] : plan.closure ? plan.closure->left_out : plan.needs.left_out)
    rows.push_back({tr("not installed"), tr("{0}: {1}", name, why)});
  if (!project.entries.empty())
    rows.push_back({tr("try"), tr("the imports of {0}", list_of(mapped(project.entries, inside)))});
  return rows;
}

Json plan_json(const SetupPlan& plan, Language language) {
  const auto closure = plan.closure.value_or(Closure{});
  const auto departure = [&](const Departure& one) {
    return Json{{"package", one.package},
                {"from", one.from},
                {"to", one.to},
                {"reason", one.why.in(language)}};
  };
  return {{"environment", plan.environment.string()},
          {"date", plan.age.era.day},
          {"dated", plan.age.index_has_dates && !plan.newest},
          {"python", plan.stack.python.str()},
          {"torch", or_null(plan.has_torch() ? plan.stack.build->torch.str() : "")},
          {"cuda", or_null(plan.has_torch() ? plan.stack.build->cuda.str() : "")},
          {"packages", closure.releases},
          {"from_source", closure.from_source},
          {"departures", mapped(closure.departures, departure)},
          {"left_out", rows_json(closure.left_out, language)},
          {"diff", diff_of(plan.patch.edits, plan.project.folder)},
          {"notes", texts_json(plan.notes, language)}};
}

}  // namespace

Document setup_plan_document(const SetupPlan& plan, Style style) {
  Document page(style);
  page.section(tr("project"), age_in_words(plan));
  page.section(tr("machine"), machine_in_words(plan));
  write_packages(page, plan);
  page.gap();
  page.table(steps_of_setup(plan));
  write_source_changes(page, plan.patch, plan.project.folder);
  page.gap();
  for (const auto& notes : {plan.notes, plan.patch.gaps}) {
    for (const auto& note : notes) page.say(tr("note"), note);
  }
  return page;
}

Document setup_outcome_document(const Outcome& outcome, Style style) {
  if (outcome.state != Outcome::State::Verified && outcome.state != Outcome::State::Applied)
    return outcome_document(outcome, style);
  Document page(style);
  page.section(tr("ready"), outcome.headline);
  page.table(outcome.details);
  return page;
}

std::string setup_as_json(const std::optional<SetupPlan>& plan, const Outcome& outcome,
                          const Answer* trouble, Language language) {
  const Json fields{{"setup", plan ? plan_json(*plan, language) : Json()},
                    {"outcome", outcome_json(outcome, language)}};
  if (trouble != nullptr) return answer_with(*trouble, language, fields);
  Json whole{{"schema", 1}};
  whole.update(fields);
  return json_text(whole);
}

}  // namespace cuwhy::inline render_layer
