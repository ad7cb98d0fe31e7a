#ifndef BERTH_ADMIN_JSON_YAML_TEXT_H_
#define BERTH_ADMIN_JSON_YAML_TEXT_H_

#include <boost/json/value.hpp>
#include <string>

namespace berth {

// `value` as a YAML document in block style. A string is quoted unless no
// reader could take it for anything else.
std::string YamlText(const boost::json::value& value);

}  // namespace berth

#endif  // BERTH_ADMIN_JSON_YAML_TEXT_H_
