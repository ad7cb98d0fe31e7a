#ifndef BERTH_CLI_JSON_VIEW_H_
#define BERTH_CLI_JSON_VIEW_H_

#include <boost/json/value.hpp>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace berth {

// Reads a server's answer, where a field that is omitted is zero, false or
// empty. So is one of another type: no answer can make it throw. The value must
// outlive the view.
class JsonView {
 public:
  explicit JsonView(const boost::json::value& value) : value_(&value) {}

  JsonView operator[](absl::string_view name) const {
    const auto* object = present() ? value_->if_object() : nullptr;
    return JsonView(object == nullptr
                        ? nullptr
                        : object->if_contains({name.data(), name.size()}));
  }

  bool present() const { return value_ != nullptr; }

  bool Flag() const { return present() && *value_ == true; }
  int64_t Number() const {
    return present() && value_->is_int64() ? value_->get_int64() : 0;
  }
  double Real() const {
    return present() && value_->is_number() ? value_->to_number<double>() : 0;
  }
  std::string Text() const {
    if (!present() || !value_->is_string()) return "";
    return {value_->get_string().data(), value_->get_string().size()};
  }
  std::vector<JsonView> List() const {
    std::vector<JsonView> list;
    if (!present() || !value_->is_array()) return list;
    for (const auto& entry : value_->get_array()) list.emplace_back(entry);
    return list;
  }
  std::vector<std::pair<std::string, JsonView>> Members() const {
    std::vector<std::pair<std::string, JsonView>> members;
    if (!present() || !value_->is_object()) return members;
    for (const auto& member : value_->get_object()) {
      members.emplace_back(member.key(), JsonView(member.value()));
    }
    return members;
  }

 private:
  explicit JsonView(const boost::json::value* value) : value_(value) {}

  const boost::json::value* value_;
};

}  // namespace berth

#endif  // BERTH_CLI_JSON_VIEW_H_
