#ifndef BERTH_ADMIN_QUOTA_BODY_H_
#define BERTH_ADMIN_QUOTA_BODY_H_

#include <boost/json/value.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "admin/http/router.h"
#include "core/config/suggest.h"
#include "quota/jobs/job_request.h"

namespace berth {

// Reads an object of a request's body, where null counts as absent. Whatever is
// wrong is read as absent too, and the first such fault goes to `fault`. Both
// the value and `fault` must outlive it.
class BodyObject {
 public:
  // `what` names it in messages, and `fields` are all that it may have.
  BodyObject(const boost::json::value& value, absl::string_view what,
             config::Words fields, absl::Status& fault);

  std::string Text(absl::string_view field) const;
  std::optional<int64_t> Integer(absl::string_view field) const;
  std::optional<absl::Duration> Duration(absl::string_view field) const;
  Quantities QuantitiesIn(absl::string_view field) const;
  // It must be there.
  std::vector<const boost::json::value*> List(absl::string_view field) const;

 private:
  const boost::json::value* Find(absl::string_view field) const;
  void Refuse(absl::string_view field, absl::string_view wanted) const;

  const boost::json::object* object_;
  absl::Status& fault_;
};

// The text of a quantity that is a JSON string or number.
std::optional<std::string> QuantityText(const boost::json::value& value);

// INVALID_ARGUMENT if the call has a parameter that is not one of `known`.
absl::Status CheckParameters(const Call& call, config::Words known);

}  // namespace berth

#endif  // BERTH_ADMIN_QUOTA_BODY_H_
