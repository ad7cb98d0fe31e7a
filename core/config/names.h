#ifndef BERTH_CORE_CONFIG_NAMES_H_
#define BERTH_CORE_CONFIG_NAMES_H_

#include "absl/strings/string_view.h"

namespace berth {

// The patterns, for messages. Each covers the whole name.
inline constexpr char kQueueNamePattern[] = "[a-zA-Z0-9_:#/@-]{1,64}";
inline constexpr char kUserNamePattern[] = "[_a-zA-Z][a-zA-Z0-9:#/_.@-]*[$]?";
inline constexpr char kGroupNamePattern[] = "[_a-zA-Z][a-zA-Z0-9:_.-]*";

// One part of a queue's path.
bool IsQueueName(absl::string_view name);
bool IsUserName(absl::string_view name);
bool IsGroupName(absl::string_view name);

}  // namespace berth

#endif  // BERTH_CORE_CONFIG_NAMES_H_
