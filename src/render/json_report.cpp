#include "render/json_report.h"

#include "evidence/memory_json.h"
#include "render/cause_page.h"
#include "render/json_parts.h"

namespace cuwhy::inline render_layer {
namespace {

constexpr int kSchema = 1;

// A number where it is one: a GPU may be named by its index or by its PCI address.
Json number_or_text(const std::string& text) {
  const auto number = Version::parse(text);
  const bool whole = std::ranges::all_of(text, is_digit);
  return number && whole ? Json(number->major_part()) : or_null(text);
}

Json to_json(const Origin& origin, Language language) {
  return {{"source", origin.source},
          {"line", origin.line > 0 ? Json(origin.line) : Json()},
          {"text", origin.words().in(language)}};
}

Json to_json(const Location& location) {
  return {{"file", or_null(location.file)},        {"line", number_or_text(location.line)},
          {"rank", number_or_text(location.rank)}, {"host", or_null(location.host)},
          {"gpu", number_or_text(location.gpu)},   {"code", or_null(location.code)}};
}

Json to_json(const Fix& fix, Language language) {
  Json json{{"summary", fix.summary.in(language)}, {"commands", fix.commands}};
  if (!fix.install) return json;
  const auto& build = *fix.install->build;
  json["install"] = {{"torch", build.torch.str()},
                     {"cuda", build.cuda.str()},
                     {"torchvision", build.torchvision.str()},
                     {"python", fix.install->python.str()}};
  if (fix.install->with_torchaudio) json["install"]["torchaudio"] = build.torchaudio.str();
  return json;
}

Json to_json(const Finding& finding, const Location& location, Language language) {
  return {{"id", finding.id},
          {"confidence", name_of(finding.confidence, kConfidenceNames)},
          {"summary", finding.summary.in(language)},
          {"evidence", mapped(finding.evidence,
                              [&](const Origin& origin) { return to_json(origin, language); })},
          {"details", rows_json(finding.details, language)},
          {"location", to_json(finding.location.value_or(location))},
          {"fixes", mapped(finding.fixes, [&](const Fix& fix) { return to_json(fix, language); })},
          {"then", texts_json(finding.sequels, language)},
          {"will_not_help", texts_json(finding.wont_help, language)}};
}

Json to_json(const ExperimentRow& row, Language language) {
  return {{"id", row.id},
          {"change", row.change.in(language)},
          {"outcome", row.outcome},
          {"happened", row.happened.in(language)},
          {"points_to", or_null(row.points_to)},
          {"ruled_out", row.ruled_out},
          {"runs", row.runs},
          {"seconds", ToMilliseconds::save(row.seconds)},
          {"log", or_null(row.log)}};
}

Json to_json(const ProcessRow& row, Language language) {
  const auto frame = [](const PythonFrame& one) {
    return Json{{"file", one.file}, {"line", one.line}, {"function", one.function}};
  };
  return {{"host", row.host},
          {"pid", row.pid},
          {"rank", row.rank ? Json(*row.rank) : Json()},
          {"doing", row.doing.in(language)},
          {"stack", mapped(row.stack, frame)}};
}

Json failure_of(const Answer& answer, Language language) {
  if (!answer.failure) return nullptr;
  auto json = to_json(answer.failure->origin, language);
  json["location"] = to_json(answer.location);
  json["repeats"] = answer.failure->repeats;
  json["knock_ons"] = answer.failure->knock_ons;
  return json;
}

Json next_step_of(const Answer& answer, Language language) {
  if (!answer.next_step) return nullptr;
  auto text = answer.next_step->text.in(language);
  for (const auto& command : answer.next_step->commands) text += "\n" + command;
  return text;
}

Json heading_of(const Cause& cause, Language language) {
  return {{"id", cause.id}, {"family", cause.family}, {"title", cause.title.in(language)}};
}

}  // namespace

Json texts_json(const std::vector<Text>& texts, Language language) {
  return mapped(texts, [&](const Text& text) { return text.in(language); });
}

Json rows_json(const std::vector<Detail>& rows, Language language) {
  return mapped(rows, [&](const Detail& row) {
    return Json{{"label", row.label.in(language)}, {"text", row.text.in(language)}};
  });
}

std::string answer_with(const Answer& answer, Language language, const Json& fields) {
  const auto remark = [&](const Text& text, const std::optional<Origin>& origin) {
    return Json{{"text", text.in(language)},
                {"evidence", origin ? to_json(*origin, language) : Json()}};
  };
  const auto exclusion = [&](const Exclusion& one) {
    return Json{{"id", one.id}, {"because", one.because.in(language)}};
  };
  const auto library = [](const LibraryChoice& one) {
    return Json{
        {"name", one.name}, {"path", one.path}, {"reason", one.reason}, {"named_by", one.named_by}};
  };
  Json json{
      {"schema", kSchema},
      {"verdict", name_of(answer.verdict, kVerdictNames)},
      {"causes", mapped(answer.causes,
                        [&](auto& cause) { return to_json(cause, answer.location, language); })},
      {"ruled_out", mapped(answer.ruled_out, exclusion)},
      {"retry", name_of(answer.retry, kRetryNames)},
      {"next_step", next_step_of(answer, language)},
      {"rerun_offer", answer.rerun_offer ? Json(answer.rerun_offer->in(language)) : Json()},
      {"failure", failure_of(answer, language)},
      {"ending", answer.ending ? to_json(*answer.ending, language) : Json()},
      {"other_faults",
       mapped(answer.other_faults, [&](auto& fault) { return to_json(fault, {}, language); })},
      {"checked", rows_json(answer.overview, language)},
      {"libraries", mapped(answer.libraries, library)},
      {"notes", mapped(answer.notes, [&](auto& note) { return remark(note.text, note.origin); })},
      {"experiments",
       mapped(answer.experiments, [&](auto& row) { return to_json(row, language); })},
      {"memory", JsonWriter::write(answer.memory)},
      {"harmless",
       mapped(answer.harmless, [&](auto& line) { return remark(line.why, line.origin); })}};
  if (!answer.state.empty()) {
    json["state"] = answer.found_trouble() ? Json() : Json(answer.state.in(language));
    json["processes"] = mapped(answer.processes, [&](auto& row) { return to_json(row, language); });
  }
  json.update(fields);
  return json_text(json);
}

std::string answer_as_json(const Answer& answer, Language language) {
  return answer_with(answer, language, Json::object());
}

std::string cause_as_json(const Cause& cause, Language language) {
  Json json{{"schema", kSchema}};
  json.update(heading_of(cause, language));
  json["explanation"] = cause.explanation.in(language);
  json["fixes"] =
      mapped(general_fixes(cause), [&](const Fix& fix) { return to_json(fix, language); });
  json["will_not_help"] = texts_json(cause.wont_help, language);
  json["retry"] = name_of(cause.retry, kRetryNames);
  json["sources"] = cause.sources;
  return json_text(json);
}

std::string causes_as_json(const std::vector<Cause>& causes, Language language) {
  const auto headings = mapped(causes, [&](auto& cause) { return heading_of(cause, language); });
  return json_text({{"schema", kSchema}, {"causes", headings}});
}

}  // namespace cuwhy::inline render_layer
