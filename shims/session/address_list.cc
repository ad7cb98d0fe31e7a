#include "shims/session/address_list.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace berth::client {
namespace {

bool IsRefusal(const absl::Status& cause) {
  return absl::IsInvalidArgument(cause) || absl::IsPermissionDenied(cause) ||
         absl::IsUnauthenticated(cause) || absl::IsUnimplemented(cause) ||
         absl::IsDataLoss(cause);
}

}  // namespace

AddressList::AddressList(const SessionOptions& options)
    : options_(options),
      backoff_(options.first_backoff),
      causes_(options.addresses.size()),
      hang_ups_(options.addresses.size()) {}

absl::Duration AddressList::NoteEnd(const absl::Status& cause,
                                    std::optional<absl::Duration> lasted) {
  if (absl::IsAborted(cause)) {
    verdict_ =
        absl::AbortedError(absl::StrCat(current(), ": ", cause.message()));
    return absl::ZeroDuration();
  }
  if (lasted.has_value()) {
    ever_opened_ = true;
    std::ranges::fill(causes_, absl::OkStatus());
    // A session that either end soon finds fault with would only fail again.
    if (absl::IsUnavailable(cause) || *lasted > options_.max_backoff) {
      failures_ = 0;
      backoff_ = options_.first_backoff;
    }
  } else {
    constexpr int kTellingHangUps = 3;
    int& hang_ups = hang_ups_[current_];
    hang_ups = !ever_opened_ && absl::StartsWith(cause.message(), kHungUp)
                   ? hang_ups + 1
                   : 0;
    causes_[current_] = hang_ups < kTellingHangUps
                            ? cause
                            : absl::UnauthenticatedError(cause.message());
  }
  current_ = (current_ + 1) % causes_.size();
  verdict_ = Judge();
  if (++failures_ % causes_.size() != 0) return absl::ZeroDuration();
  return std::exchange(backoff_, std::min(2 * backoff_, options_.max_backoff));
}

std::string AddressList::Summary() const {
  std::string text;
  for (size_t i = 0; i < causes_.size(); ++i) {
    absl::StrAppend(&text, i == 0 ? "" : "; ", options_.addresses[i], ": ",
                    causes_[i].ok() ? "no answer" : causes_[i].message());
  }
  return text;
}

absl::Status AddressList::Judge() const {
  const auto refusal = std::ranges::find_if(causes_, IsRefusal);
  if (refusal == causes_.end() ||
      std::ranges::any_of(causes_, &absl::Status::ok) ||
      (ever_opened_ && !std::ranges::all_of(causes_, IsRefusal)))
    return absl::OkStatus();
  return {refusal->code(), Summary()};
}

}  // namespace berth::client
