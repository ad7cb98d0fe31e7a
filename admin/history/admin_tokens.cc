#include "admin/history/admin_tokens.h"

#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/text.h"
#include "store/sql.h"
#include "store/token_file.h"

namespace berth {
namespace {

std::string HashOf(absl::string_view token) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash;
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(),
         hash.data());
  return absl::BytesToHexString(
      {reinterpret_cast<const char*>(hash.data()), hash.size()});
}

// No name may pass for another kind of caller in the audit trail.
absl::Status CheckTokenName(const std::string& name) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("._@-", c);
  };
  if (!name.empty() && name.size() <= 64 && absl::ascii_isalnum(name.front()) &&
      std::ranges::all_of(name, is_plain) &&
      !absl::EndsWithIgnoreCase(name, ".token") &&
      !absl::EqualsIgnoreCase(name, "SIGHUP"))
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(Quoted(name),
                   " cannot name a token; use up to 64 letters, digits and "
                   "._@-, and neither SIGHUP nor a name that ends in .token"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<AdminTokens>> AdminTokens::Load(
    Database& database) {
  std::unique_ptr<AdminTokens> tokens(new AdminTokens(database));
  if (absl::Status fault = tokens->Change([](SQLite::Database& /*sqlite*/) {});
      !fault.ok())
    return fault;
  return tokens;
}

absl::Status AdminTokens::Change(
    absl::FunctionRef<void(SQLite::Database&)> change) {
  const std::lock_guard turn(change_mutex_);
  std::map<std::string, Holder> by_hash;
  absl::Status fault = database_.Transact([&](SQLite::Database& sqlite) {
    change(sqlite);
    for (Sql row(sqlite, "SELECT sha256, name, time_ms FROM admin_tokens");
         row.Next();)
      by_hash[row.Text(0)] = {row.Text(1), *row.Time(2)};
  });
  const std::lock_guard lock(mutex_);
  if (fault.ok()) by_hash_ = std::move(by_hash);
  return fault;
}

std::string AdminTokens::NameOf(absl::string_view token) const {
  const std::string hash = HashOf(token);
  const std::lock_guard lock(mutex_);
  const auto found = by_hash_.find(hash);
  return found == by_hash_.end() ? "" : found->second.name;
}

std::map<std::string, absl::Time> AdminTokens::List() const {
  std::map<std::string, absl::Time> list;
  const std::lock_guard lock(mutex_);
  for (const auto& [hash, holder] : by_hash_) list[holder.name] = holder.made;
  return list;
}

absl::StatusOr<std::string> AdminTokens::Add(const std::string& name) {
  if (absl::Status fault = CheckTokenName(name); !fault.ok()) return fault;
  std::string token = NewToken();
  int64_t added = 0;
  absl::Status fault = Change([&](SQLite::Database& sqlite) {
    added = Sql(sqlite, "INSERT OR IGNORE INTO admin_tokens VALUES (?, ?, ?)")
                .Run(name, HashOf(token), absl::Now());
  });
  if (!fault.ok()) return fault;
  if (added == 0)
    return absl::FailedPreconditionError(absl::StrCat(
        "there is already a token ", Quoted(name), "; remove it first"));
  return token;
}

absl::Status AdminTokens::Remove(const std::string& name) {
  int64_t removed = 0;
  absl::Status fault = Change([&](SQLite::Database& sqlite) {
    removed = Sql(sqlite, "DELETE FROM admin_tokens WHERE name = ?").Run(name);
  });
  return fault.ok() && removed == 0 ? absl::NotFoundError(absl::StrCat(
                                          "there is no token ", Quoted(name)))
                                    : fault;
}

}  // namespace berth
