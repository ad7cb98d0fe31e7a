#include "shims/ledger/ledger.h"

#include <utility>

#include "shims/ledger/books.h"
#include "shims/ledger/entries.h"
#include "shims/ledger/news.h"
#include "shims/ledger/replay.h"
#include "shims/ledger/stand_ins.h"

namespace berth::client {
namespace {

template <typename IsDue>
std::vector<v1::Notice> TakeOwed(Books& books, IsDue is_due) {
  std::vector<v1::Notice> due;
  while (!books.owed.empty() && is_due(books.owed.front())) {
    due.push_back(std::move(books.owed.front().notice));
    books.owed.pop_front();
  }
  return due;
}

}  // namespace

Ledger::Ledger(std::string rm, RequestSink& sink)
    : books_(new Books{.rm = std::move(rm), .sink = sink}) {}

Ledger::~Ledger() = default;

void Ledger::Submit(const si::v1::AllocationRequest& request, absl::Time now) {
  books_->now = now;
  Enter(*books_, request);
  EndFailedApplications(*books_);
}

void Ledger::Submit(const si::v1::ApplicationRequest& request, absl::Time now) {
  books_->now = now;
  Enter(*books_, request);
}

void Ledger::Submit(const si::v1::NodeRequest& request, absl::Time now) {
  books_->now = now;
  Enter(*books_, request);
  EndFailedApplications(*books_);
}

void Ledger::Submit(const v1::TakeBack& request, absl::Time now) {
  books_->now = now;
  Enter(*books_, request);
}

void Ledger::SkipNumber() { ++books_->sent; }

std::vector<v1::Notice> Ledger::Replay(uint64_t sent, absl::Time now) {
  books_->now = now;
  books_->sent = sent;
  books_->DropCrossable(UINT64_MAX);
  client::Replay(*books_);
  return End();
}

// A release comes before the change of state that it causes, and the rejection
// of a second create after the answer to the first.
std::vector<v1::Notice> Ledger::Begin(uint64_t handled, absl::Time now) {
  books_->now = now;
  books_->handled = handled;
  DropAnsweredStandIns(*books_);
  books_->DropCrossable(handled);
  return TakeOwed(*books_, [handled](const Owed& owed) {
    return owed.number < handled ||
           (owed.number == handled && owed.notice.has_allocations());
  });
}

std::vector<v1::Notice> Ledger::End() {
  return TakeOwed(*books_, [this](const Owed& owed) {
    return owed.number <= books_->handled;
  });
}

bool Ledger::Sift(v1::Notice& notice) {
  bool left = true;
  switch (notice.kind_case()) {
    case v1::Notice::kAllocations:
      left = client::Sift(*books_, *notice.mutable_allocations(),
                          notice.origins());
      break;
    case v1::Notice::kApplications:
      left = client::Sift(*books_, *notice.mutable_applications());
      break;
    case v1::Notice::kNodes:
      left = client::Sift(*books_, *notice.mutable_nodes());
      break;
    case v1::Notice::kUnschedulable:
      return client::Sift(*books_, notice.unschedulable());
    default:
      return true;
  }
  books_->DropEmptyPartitions();
  return left;
}

absl::Status Ledger::CheckWanted(const std::string& application,
                                 const std::string& key,
                                 const std::string& node) {
  return client::CheckWanted(*books_, application, key, node);
}

absl::Status Ledger::TakeProposed(const si::v1::Allocation& member) {
  return client::TakeProposed(*books_, member);
}

bool Ledger::has_stand_ins() const { return !books_->standing.empty(); }

void Ledger::ReleaseStandIns() { client::ReleaseStandIns(*books_); }

size_t Ledger::unanswered() const {
  return books_->owed.size() + books_->awaited_nodes.size +
         books_->awaited_applications.size;
}

}  // namespace berth::client
