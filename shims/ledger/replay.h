#ifndef BERTH_SHIMS_LEDGER_REPLAY_H_
#define BERTH_SHIMS_LEDGER_REPLAY_H_

#include "shims/ledger/books.h"

namespace berth::client {

// Sends all that the books hold to a server that has none of it, numbering on
// from `books.sent`. What the last server left unanswered, and the next will
// not hear of, becomes owed at once.
void Replay(Books& books);

}  // namespace berth::client

#endif  // BERTH_SHIMS_LEDGER_REPLAY_H_
