#include "shims/ledger/rejections.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"

namespace berth::client {
namespace {

// The work that the rejection may be about, within the application `id`.
std::vector<Work*> FindSuspects(Books& books, const Rejection& rejection,
                                const std::string& id) {
  const v1::Origin& origin = rejection.origin;
  const bool named = origin.request() != 0;
  std::vector<Work*> suspects;
  for (auto& [name, partition] : books.partitions) {
    Application* application = FindIn(partition.applications, id);
    if (application == nullptr ||
        (named && &partition != books.FindPartition(origin.partition())))
      continue;
    Work* work = FindIn(application->by_id, origin.id());
    if (work == nullptr) {
      work = FindIn(rejection.counted ? application->asks : application->keyed,
                    rejection.key);
    }
    if (work != nullptr) suspects.push_back(work);
    if (named || rejection.counted) continue;
    for (auto& [unused, other] : application->by_id) {
      if (other.key == rejection.key) suspects.push_back(&other);
    }
  }
  return suspects;
}

struct Culprit {
  Work* work = nullptr;
  Version* version = nullptr;
};

// Of two entries of one request, it is the one that names a node.
Culprit FindCulprit(const Books& books, const std::vector<Work*>& suspects,
                    uint64_t request) {
  const auto rank = [](const Version& version) {
    return std::pair(version.number, !version.node.empty());
  };
  Culprit culprit;
  for (Work* work : suspects) {
    for (Version& version : work->versions) {
      if ((request != 0 ? version.number == request
                        : version.number <= books.handled) &&
          (culprit.work == nullptr || rank(version) >= rank(*culprit.version)))
        culprit = {work, &version};
    }
  }
  return culprit;
}

// Version::node is empty if an earlier entry has named the same.
bool NamesNode(const Version& version) {
  si::v1::Allocation entry;
  return !version.node.empty() ||
         (entry.ParseFromString(version.bytes) && !entry.nodeid().empty());
}

// A replay that a later one replaced has no rejection of its own. So entries
// may be left over that the server, which lacks their application, cannot have.
bool IsVoid(const Books& books, const Work& work) {
  return !work.foreign && !IsKnown(books, work.application) &&
         work.placed_on.empty() &&
         std::ranges::all_of(work.versions, [&](const Version& version) {
           return version.number <= books.handled && version.node.empty();
         });
}

}  // namespace

bool SiftRejection(Books& books, const Rejection& rejection) {
  if (absl::StartsWith(rejection.key, kOwnKey)) return false;
  const uint64_t request = rejection.origin.request();
  std::vector<Work*> suspects =
      FindSuspects(books, rejection, rejection.application);
  Culprit culprit = FindCulprit(books, suspects, request);
  if (culprit.work == nullptr && !rejection.counted) {
    // Foreign work is kept under the empty id, whichever its entry gave.
    for (Work* foreign : FindSuspects(books, rejection, ""))
      suspects.push_back(foreign);
    culprit = FindCulprit(books, suspects, request);
  }
  if (culprit.work == nullptr) {
    // Else its version has been folded into the next, which stands.
    return std::ranges::all_of(suspects, [request](const Work* work) {
      return work->since <= request;
    });
  }

  Work& work = *culprit.work;
  Application& application = *work.application;
  // A replay that has waited for its application has replaced those before it.
  const bool replaced_others = !work.foreign && !IsKnown(books, &application) &&
                               !rejection.counted &&
                               NamesNode(*culprit.version);
  work.versions.erase(replaced_others ? work.versions.begin() : culprit.version,
                      culprit.version + 1);
  if (work.versions.empty() || IsVoid(books, work)) {
    application.echoes.erase(work.id);
    Erase(work);
    DropIfUnused(application);
  } else {
    Relocate(work);
  }
  return true;
}

}  // namespace berth::client
