#ifndef BERTH_CLI_CONFIG_ANSWER_TEXT_H_
#define BERTH_CLI_CONFIG_ANSWER_TEXT_H_

#include <string>

#include "cli/json_view.h"

// The answers of the routes under /berth/v1/config, in lines for a terminal.
namespace berth {

// Of an apply, a diff or a rollback.
std::string DescribeOutcome(const JsonView& outcome);

// The queues.yaml, below comment lines that say whose queues are in force.
std::string DescribeShown(const JsonView& shown);

std::string DescribeHistory(const JsonView& revisions);

}  // namespace berth

#endif  // BERTH_CLI_CONFIG_ANSWER_TEXT_H_
