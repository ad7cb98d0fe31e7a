#ifndef BERTH_STORE_SQL_H_
#define BERTH_STORE_SQL_H_

#include <SQLiteCpp/SQLiteCpp.h>

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/time/time.h"

namespace berth {

// A prepared statement that takes its parameters as arguments. It throws what
// SQLiteCpp throws, and so is for use within Database::Transact().
class Sql {
 public:
  // Is bound as a BLOB, where a plain string is TEXT.
  struct Bytes {
    const std::string& value;
  };

  Sql(SQLite::Database& sqlite, const char* text) : statement_(sqlite, text) {}

  // Returns how many rows it changed.
  template <typename... Values>
  int64_t Run(const Values&... values) {
    return With(values...).statement_.exec();
  }

  // Of a query that gives one number.
  template <typename... Values>
  int64_t Count(const Values&... values) {
    With(values...).Next();
    const int64_t count = Number(0);
    statement_.reset();
    return count;
  }

  // Starts a query, whose rows Next() steps through.
  template <typename... Values>
  Sql& With(const Values&... values) {
    statement_.reset();
    [[maybe_unused]] int index = 0;
    (Bind(++index, values), ...);
    return *this;
  }
  bool Next() { return statement_.executeStep(); }

  std::string Text(int column) const {
    return statement_.getColumn(column).getString();
  }
  int64_t Number(int column) const {
    return statement_.getColumn(column).getInt64();
  }
  double Real(int column) const {
    return statement_.getColumn(column).getDouble();
  }
  // Times are stored as Unix milliseconds.
  std::optional<absl::Time> Time(int column) const {
    if (statement_.isColumnNull(column)) return std::nullopt;
    return absl::FromUnixMillis(Number(column));
  }

 private:
  void Bind(int index, std::integral auto value) {
    statement_.bind(index, static_cast<int64_t>(value));
  }
  void Bind(int index, double value) { statement_.bind(index, value); }
  void Bind(int index, const std::string& value) {
    statement_.bind(index, value);
  }
  void Bind(int index, Bytes bytes) {
    statement_.bind(index, bytes.value.data(),
                    static_cast<int>(bytes.value.size()));
  }
  void Bind(int index, std::optional<absl::Time> time) {
    if (!time.has_value()) return statement_.bind(index);
    Bind(index, absl::ToUnixMillis(*time));
  }

  SQLite::Statement statement_;
};

}  // namespace berth

#endif  // BERTH_STORE_SQL_H_
