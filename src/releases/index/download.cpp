#include "releases/index/download.h"

#include <charconv>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/scripts.h"
#include "inspect/requirements/reading.h"
#include "platform/files.h"
#include "platform/process.h"

namespace cuwhy::inline releases_layer {
namespace {

constexpr std::uint64_t kLargestDownload = 64 << 20;
constexpr std::uint64_t kBlock = 64 << 10;
// A request costs as much time as some hundred kilobytes, so each takes more than the one before.
constexpr std::uint64_t kFirstBlocks = 4;
constexpr std::uint64_t kMostBlocks = 128;
constexpr std::uint64_t kSmallFile = 16 * kBlock;

bool is_remote(const std::string& address) {
  return address.starts_with("https://") || address.starts_with("http://");
}

fs::path local_path(const std::string& address) {
  if (!address.starts_with("file://")) return address;
  // As in file:///C:/wheels.
  return percent_decoded(address.substr(kOnWindows && address.find(':', 7) == 9 ? 8 : 7));
}

IndexPage page_on_disk(const fs::path& path) {
  if (!files::is_folder(path))
    return {"file://" + path.string(), files::head(path, kLargestDownload)};
  IndexPage page{"file://" + (path / "").string(),
                 files::head(path / "index.html", kLargestDownload)};
  for (const auto& name : files::names_in(path)) page.text += "<a href=\"" + name + "\">";
  return page;
}

}  // namespace

class Downloader::RemoteFile final : public RandomAccess {
 public:
  RemoteFile(Downloader& downloader, std::string address, std::uint64_t size)
      : downloader_(&downloader), address_(std::move(address)), size_(size) {
    if (size <= kSmallFile) fetch(0, size == 0 ? kFirstBlocks : kSmallFile / kBlock);
  }

  [[nodiscard]] std::uint64_t size() const override { return size_; }

 private:
  void fetch(std::uint64_t first, std::uint64_t count) const {
    const auto range =
        std::to_string(first * kBlock) + "-" + std::to_string((first + count) * kBlock - 1);
    const auto response = downloader_->request({address_}, {{"Range", "bytes=" + range}}).front();
    if (!response.trouble.empty()) throw IndexUnreachable(response.trouble);
    if (response.status == 200) first = 0;
    if (blocks_.empty()) size_ = std::max(response.size, response.body.size());
    for (std::size_t at = 0; at < response.body.size(); at += kBlock)
      blocks_.try_emplace(first++, response.body.substr(at, kBlock));
  }

  void copy(std::uint64_t offset, std::size_t length, void* target) const override {
    for (std::size_t done = 0; done < length;) {
      const auto block = (offset + done) / kBlock;
      if (!blocks_.contains(block)) {
        const auto last = (size_ - 1) / kBlock;
        auto end = std::min(last + 1,
                            block + std::clamp((length - done) / kBlock + 2, window_, kMostBlocks));
        if (const auto next = blocks_.upper_bound(block); next != blocks_.end())
          end = std::min(end, next->first);
        // A zip file's directory lies just before its end.
        const auto first =
            blocks_.empty() && end > window_ ? std::min(block, end - window_) : block;
        fetch(first, end - first);
        window_ = std::min(window_ * 2, kMostBlocks);
      }
      const auto& bytes = blocks_[block];
      const auto from = (offset + done) % kBlock;
      if (bytes.size() <= from) throw CorruptFile(tr("the index did not give all of the file"));
      done += bytes.copy(static_cast<char*>(target) + done, length - done, from);
    }
  }

  Downloader* downloader_;
  std::string address_;
  mutable std::uint64_t size_;
  mutable std::uint64_t window_ = kFirstBlocks;
  mutable std::map<std::uint64_t, std::string> blocks_;
};

std::vector<Downloader::Response> Downloader::request(const Strings& addresses,
                                                      std::map<std::string, std::string> headers) {
  if (addresses.empty()) return {};
  headers["User-Agent"] = "cuwhy";
  const nlohmann::json order{{"urls", addresses},
                             {"headers", headers},
                             {"indexes", settings_.indexes},
                             {"certificates", settings_.certificates},
                             {"limit", kLargestDownload}};
  // With -S, no package of a broken environment is imported.
  const std::string script(python_scripts().at("releases/index/download.py"));
  const auto said = capture({{settings_.python, "-I", "-S", "-c", script}}, std::chrono::minutes(5),
                            order.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
  std::string_view rest = said.output;
  return mapped(addresses, [&](const std::string& address) {
    Response response;
    const auto line = first_line(rest);
    std::size_t length = 0;
    std::istringstream(std::string(line)) >> response.status >> response.size >> response.address >>
        length;
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    response.body = rest.substr(0, length);
    rest.remove_prefix(response.body.size());
    bytes_fetched_ += response.body.size();
    const bool absent = response.status == 404 || response.status == 410 || response.status == 416;
    if (!said.ok() || response.status == 0 || (response.status >= 400 && !absent)) {
      const auto host = without_credentials(address.substr(0, address.find('/', 8)));
      auto why = response.status == 0 ? response.body : "HTTP " + std::to_string(response.status);
      if (!said.ok()) why = split(trim(said.errors), '\n').back();
      response.trouble =
          tr("cannot read the index at {0}: {1}", host, clip(without_credentials(why), 200));
    }
    return response;
  });
}

std::vector<IndexPage> Downloader::pages(const Strings& addresses) {
  auto responses = request(filtered(addresses, is_remote),
                           {{"Accept", "application/vnd.pypi.simple.v1+json, text/html;q=0.1"},
                            {"Accept-Encoding", "gzip"}});
  auto next = responses.begin();
  return mapped(addresses, [&](const std::string& address) {
    if (!is_remote(address)) return page_on_disk(local_path(address));
    auto& response = *next++;
    return IndexPage{std::move(response.address), std::move(response.body), response.trouble};
  });
}

std::unique_ptr<RandomAccess> Downloader::open(const std::string& address, std::uint64_t size) {
  if (!is_remote(address)) return open_random_access(local_path(address));
  return std::make_unique<RemoteFile>(*this, address, size);
}

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const std::string digits(text.substr(i + 1, 2));
    const bool coded =
        text[i] == '%' && digits.size() == 2 &&
        std::from_chars(digits.data(), digits.data() + 2, byte, 16).ptr == digits.data() + 2;
    plain += coded ? static_cast<char>(byte) : text[i];
    if (coded) i += 2;
  }
  return plain;
}

}  // namespace cuwhy::inline releases_layer
