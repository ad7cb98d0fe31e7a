#ifndef BERTH_SHIMS_LEDGER_REJECTIONS_H_
#define BERTH_SHIMS_LEDGER_REJECTIONS_H_

#include <string>

#include "shims/ledger/books.h"

namespace berth::client {

// Of an ask or a replay.
struct Rejection {
  const std::string& application;
  const std::string& key;
  // Whether it is in the older dialect's list of rejected asks.
  bool counted = false;
  // If it names no request, the last entry handled with that key is meant.
  const v1::Origin& origin;
};

// Undoes the entry. Returns whether the shim is to hear of it, which it is not
// if it has begun the key anew since.
bool SiftRejection(Books& books, const Rejection& rejection);

}  // namespace berth::client

#endif  // BERTH_SHIMS_LEDGER_REJECTIONS_H_
