// What all routes share: the router, and the server in front of it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <zlib.h>

#include <array>
#include <atomic>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/notification.h"
#include "absl/time/clock.h"
#include "admin/http/router.h"
#include "admin/http/server.h"
#include "tests/admin/socket.h"

namespace berth {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr char kOrigin[] = "https://ui.example";

// GET /echo/{word} answers the word, and PUT /echo its body.
Router EchoRouter(AccessPolicy policy) {
  Router router(std::move(policy));
  router.Add({.path = "/echo/{word}", .handler = [](const Call& call) {
                if (call.path.at("word") == "throw") {
                  throw std::runtime_error("thrown");
                }
                return HttpResponse{.body = call.path.at("word")};
              }});
  router.Add({.method = "PUT",
              .path = "/echo",
              .handler =
                  [](const Call& call) {
                    return HttpResponse{.body = call.request.body};
                  },
              .access = Route::Access::kAdmin});
  router.Add({.path = "/pieces", .handler = [](const Call& /*call*/) {
                return HttpResponse{.pieces = [left = 2]() mutable {
                  return left-- > 0 ? std::string("piece") : "";
                }};
              }});
  router.Add({.path = "/slow", .handler = [](const Call& call) {
                while (!call.request.is_abandoned())
                  absl::SleepFor(absl::Milliseconds(1));
                return HttpResponse();
              }});
  return router;
}

class RouterTest : public testing::Test {
 protected:
  HttpResponse Ask(const std::string& method, const std::string& target,
                   const HttpHeaders& headers = {}) const {
    return router_.Handle(
        {.method = method, .target = target, .headers = headers});
  }

  Router router_ =
      EchoRouter({.admin_token = "secret", .cors_origins = {kOrigin}});
};

TEST_F(RouterTest, OnLoopbackOnlyALoopbackHostIsServed) {
  for (const char* host :
       {"localhost", "LocalHost:9080", "127.0.0.1:1", "[::1]", "[::1]:9080"}) {
    EXPECT_EQ(Ask("GET", "/echo/a", {{"host", host}}).status, 200) << host;
  }
  for (const char* host : {"ui.example", "localhost.example:9080",
                           "127.0.0.1.example", ":9080", "a@localhost"}) {
    EXPECT_EQ(Ask("GET", "/echo/a", {{"Host", host}}).status, 403) << host;
  }
  router_ = EchoRouter({.loopback_only = false});
  EXPECT_EQ(Ask("GET", "/echo/a", {{"Host", "ui.example"}}).status, 200);
}

TEST_F(RouterTest, OnlyANamedOriginGetsCorsHeaders) {
  constexpr char kAllowed[] = "Access-Control-Allow-Origin";
  const HttpResponse preflight =
      Ask("OPTIONS", "/echo/a", {{"Origin", kOrigin}});
  EXPECT_EQ(preflight.status, 204);
  EXPECT_EQ(FindHeader(preflight.headers, kAllowed), kOrigin);
  EXPECT_EQ(FindHeader(preflight.headers, "Access-Control-Allow-Methods"),
            "GET, HEAD, OPTIONS");
  for (const char* origin : {"https://ui.example.org", "null", ""}) {
    const HttpResponse response = Ask("GET", "/echo/a", {{"Origin", origin}});
    EXPECT_EQ(FindHeader(response.headers, kAllowed), "") << origin;
  }
  EXPECT_TRUE(CheckOrigin(kOrigin).ok());
  EXPECT_FALSE(CheckOrigin("*").ok());
  EXPECT_FALSE(CheckOrigin("https://ui.example/").ok());
}

TEST_F(RouterTest, ChangeNeedsTheWholeToken) {
  const auto status = [&](const char* value) {
    return Ask("PUT", "/echo", {{"Authorization", value}}).status;
  };
  EXPECT_EQ(status("Bearer secret"), 200);
  EXPECT_EQ(status("bearer secret"), 200);
  for (const char* value : {"", "secret", "Bearer ", "Bearer secre",
                            "Bearer secrets", "Bearer SECRET"}) {
    EXPECT_EQ(status(value), 401) << value;
  }
  router_ = EchoRouter({.admin_token = ""});
  EXPECT_EQ(status("Bearer "), 401);
}

TEST_F(RouterTest, EachTokenOpensOnlyItsRoutes) {
  using enum Route::Access;
  // Without a token, with the client's, and with the administrator's.
  const auto statuses = [&](AccessPolicy policy, Route::Access access) {
    policy.admin_token = "admin";
    policy.client_token = "client";
    router_ = Router(std::move(policy));
    router_.Add({.path = "/it",
                 .handler = [](const Call&) { return HttpResponse(); },
                 .access = access});
    return std::vector{
        Ask("GET", "/it").status,
        Ask("GET", "/it", {{"Authorization", "Bearer client"}}).status,
        Ask("GET", "/it", {{"Authorization", "Bearer admin"}}).status};
  };
  using testing::ElementsAre;
  EXPECT_THAT(statuses({}, kRead), ElementsAre(200, 200, 200));
  EXPECT_THAT(statuses({}, kWorkload), ElementsAre(401, 200, 200));
  EXPECT_THAT(statuses({}, kAdmin), ElementsAre(401, 403, 200));
  EXPECT_THAT(statuses({.private_reads = true}, kRead),
              ElementsAre(401, 403, 200));
  EXPECT_THAT(statuses({.private_reads = true}, kPublic),
              ElementsAre(200, 200, 200));
}

TEST_F(RouterTest, NamedOriginMaySendATokenIfReadsArePrivate) {
  router_ = EchoRouter({.private_reads = true, .cors_origins = {kOrigin}});
  const HttpResponse preflight =
      Ask("OPTIONS", "/echo/a", {{"Origin", kOrigin}});
  EXPECT_EQ(preflight.status, 204);
  EXPECT_THAT(std::string(FindHeader(preflight.headers,
                                     "Access-Control-Allow-Headers")),
              EndsWith(",Authorization"));
}

TEST_F(RouterTest, RootPathCanHaveARoute) {
  router_.Add({.path = "/", .handler = [](const Call&) {
                 return HttpResponse{.body = "root"};
               }});
  EXPECT_EQ(Ask("GET", "/").body, "root");
  EXPECT_EQ(Ask("GET", "/?x=1").body, "root");
}

TEST_F(RouterTest, PathIsSplitBeforeItIsDecoded) {
  EXPECT_EQ(Ask("GET", "/echo/a%2Fb+c?x=1").body, "a/b+c");
  EXPECT_EQ(Ask("GET", "/echo/a/b").status, 404);
  EXPECT_EQ(Ask("GET", "/echo/100%").status, 400);
  EXPECT_EQ(Ask("GET", "/echo/a?x=1&x=2").status, 400);
  const HttpResponse wrong = Ask("DELETE", "/echo/a");
  EXPECT_THAT(wrong.body, HasSubstr(R"("status_code":405)"));
  EXPECT_EQ(FindHeader(wrong.headers, "Allow"), "GET, HEAD, OPTIONS");
}

TEST_F(RouterTest, WhatClientsLeaveUnescapedIsTakenAsItIs) {
  EXPECT_EQ(Ask("GET", "/echo/[rm]a|é%2525/?x={}&&y").body, "[rm]a|é%25");
}

TEST_F(RouterTest, TargetMayBeAbsoluteAndItsHostIsChecked) {
  EXPECT_EQ(Ask("GET", "http://[::1]:9080/echo/a%20b?x=1").body, "a b");
  EXPECT_EQ(
      Ask("GET", "http://ui.example/echo/a", {{"Host", "localhost"}}).status,
      403);
}

std::string Gunzip(std::string packed) {
  std::string plain(65536, '\0');
  z_stream stream = {.next_in = reinterpret_cast<Bytef*>(packed.data()),
                     .avail_in = static_cast<uInt>(packed.size()),
                     .next_out = reinterpret_cast<Bytef*>(plain.data()),
                     .avail_out = static_cast<uInt>(plain.size())};
  EXPECT_EQ(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
  EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
  plain.resize(stream.total_out);
  inflateEnd(&stream);
  return plain;
}

TEST_F(RouterTest, BodyFrom1400BytesIsGzippedOnRequest) {
  const std::string word(1400, 'w');
  const auto get = [&](const std::string& text, const char* accepted) {
    return Ask("GET", "/echo/" + text, {{"Accept-Encoding", accepted}});
  };
  const HttpResponse packed = get(word, "br, GZIP;q=0.5");
  EXPECT_EQ(FindHeader(packed.headers, "Content-Encoding"), "gzip");
  EXPECT_EQ(Gunzip(packed.body), word);
  EXPECT_EQ(get(word, "gzip; q=0").body, word);
  EXPECT_EQ(get(word, "").body, word);
  EXPECT_EQ(get(word.substr(1), "gzip").body, word.substr(1));
}

class HttpServerTest : public testing::Test {
 protected:
  static constexpr char kPut[] =
      "PUT /echo HTTP/1.1\r\nConnection: close\r\n"
      "Authorization: Bearer secret\r\n";

  uint16_t Start(const HttpLimits& limits = {}) {
    server_ = HttpServer::Listen({.host = "127.0.0.1"}, limits).value();
    server_->Serve(
        [this](const HttpRequest& request) { return router_.Handle(request); });
    return server_->address().port;
  }

  const Router router_ = EchoRouter({.admin_token = "secret"});
  std::unique_ptr<HttpServer> server_;
};

TEST_F(HttpServerTest, PipelinedRequestsAreAnsweredInOrderEvenIfOneThrows) {
  EXPECT_THAT(Socket(Start()).Exchange(
                  "GET /echo/first HTTP/1.1\r\n\r\n"
                  "GET /echo/throw HTTP/1.1\r\n\r\n"
                  "GET /echo/last HTTP/1.1\r\nConnection: close\r\n\r\n"),
              AllOf(StartsWith("HTTP/1.1 200 "),
                    HasSubstr("firstHTTP/1.1 500 "), EndsWith("\r\n\r\nlast")));
}

TEST_F(HttpServerTest, BodyInPiecesKeepsTheConnectionAndMayBeGzipped) {
  EXPECT_THAT(
      Socket(Start()).Exchange(
          "GET /pieces HTTP/1.1\r\n\r\nGET /pieces HTTP/1.0\r\n\r\n"),
      AllOf(HasSubstr("5\r\npiece\r\n5\r\npiece\r\n0\r\n\r\nHTTP/1.1 200 "),
            EndsWith("\r\n\r\npiecepiece")));
  const HttpResponse response =
      router_.Handle({.method = "GET",
                      .target = "/pieces",
                      .headers = {{"Accept-Encoding", "gzip"}}});
  std::string packed;
  for (std::string piece; !(piece = response.pieces()).empty();)
    packed += piece;
  EXPECT_EQ(Gunzip(packed), "piecepiece");
}

TEST_F(HttpServerTest, ChangeWaitsForNoReadAndReadsEndWithTheirClients) {
  const uint16_t port = Start();
  std::list<Socket> readers;
  for (int i = 0; i < 12; ++i)
    readers.emplace_back(port).Send("GET /slow HTTP/1.1\r\n\r\n");
  EXPECT_THAT(
      Socket(port).Exchange(absl::StrCat(kPut, "Content-Length: 2\r\n\r\nok")),
      EndsWith("ok"));
  readers.clear();
  EXPECT_THAT(Socket(port).Exchange("GET /echo/free HTTP/1.0\r\n\r\n"),
              EndsWith("free"));
}

TEST_F(HttpServerTest, ChunkedBodyFollowsA100Continue) {
  Socket socket(Start());
  EXPECT_THAT(
      socket.Exchange(absl::StrCat(kPut, "Expect: 100-continue\r\n",
                                   "Transfer-Encoding: chunked\r\n\r\n"),
                      "\r\n\r\n"),
      StartsWith("HTTP/1.1 100 "));
  EXPECT_THAT(socket.Exchange("2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"),
              EndsWith("\r\n\r\nabc"));
}

TEST_F(HttpServerTest, RequestPastALimitIsRefusedWithThatLimit) {
  const uint16_t port = Start({.head_bytes = 1024, .body_bytes = 2048});
  const auto put = [&](size_t bytes) {
    return Socket(port).Exchange(absl::StrCat(
        kPut, "Content-Length: ", bytes, "\r\n\r\n", std::string(bytes, 'b')));
  };
  EXPECT_THAT(put(2048), StartsWith("HTTP/1.1 200 "));
  EXPECT_THAT(put(2049),
              AllOf(StartsWith("HTTP/1.1 413 "), HasSubstr("2 KiB")));
  EXPECT_THAT(Socket(port).Exchange(absl::StrCat(
                  kPut, "Transfer-Encoding: chunked\r\n\r\n801\r\n")),
              StartsWith("HTTP/1.1 413 "));
  EXPECT_THAT(Socket(port).Exchange(absl::StrCat(
                  "GET /echo/", std::string(1024, 'w'), " HTTP/1.1\r\n\r\n")),
              AllOf(StartsWith("HTTP/1.1 431 "), HasSubstr("1 KiB")));
  std::string many = kPut;
  while (many.size() < 100'000) many += "X-Padding: padding\r\n";
  EXPECT_THAT(Socket(port).Exchange(many + "\r\n"),
              StartsWith("HTTP/1.1 431 "));
  EXPECT_THAT(Socket(port).Exchange("\x16\x03\x01 TLS\r\n\r\n"),
              StartsWith("HTTP/1.1 400 "));
}

TEST_F(HttpServerTest, HeadGetsTheHeadersOfGetAndNoBody) {
  EXPECT_THAT(
      Socket(Start()).Exchange("HEAD /echo/word HTTP/1.1\r\n\r\n"
                               "GET /echo/last HTTP/1.0\r\n\r\n"),
      AllOf(StartsWith("HTTP/1.1 200 "), HasSubstr("Content-Length: 4\r\n"),
            HasSubstr("\r\n\r\nHTTP/1.1 200 "), EndsWith("last")));
}

TEST_F(HttpServerTest, ClientThatHasBeenSilentLongestMakesRoomForANewOne) {
  const uint16_t port = Start({.connections = 1, .patience = absl::Hours(1)});
  for (const std::string& part :
       {std::string(), std::string("GET /ec"),
        absl::StrCat(kPut, "Content-Length: 2\r\n\r\nb")}) {
    Socket silent(port);
    silent.Send(part);
    EXPECT_THAT(Socket(port).Exchange("GET /echo/word HTTP/1.0\r\n\r\n"),
                EndsWith("word"));
    EXPECT_TRUE(silent.IsClosed());
  }
}

TEST_F(HttpServerTest, ClientThatWaitsHoldsAPlaceOfItsOwnUntilItLeaves) {
  absl::Notification waiting;
  HttpResume resume;
  server_ = HttpServer::Listen({.host = "127.0.0.1"},
                               {.connections = 1,
                                .waiting = 1,
                                .stream_patience = absl::Milliseconds(10)})
                .value();
  server_->Serve([&](const HttpRequest& request) -> HttpResponse {
    if (request.target != "/wait")
      return {.body = request.may_wait ? "wait" : "poll"};
    return {.later = [&](HttpResume given) {
      resume = std::move(given);
      waiting.Notify();
    }};
  });
  const uint16_t port = server_->address().port;
  const auto ask = [&] {
    return Socket(port).Exchange("GET / HTTP/1.0\r\n\r\n");
  };
  {
    Socket patient(port);
    patient.Send("GET /wait HTTP/1.1\r\n\r\n");
    waiting.WaitForNotification();
    absl::SleepFor(absl::Milliseconds(50));
    EXPECT_THAT(ask(), EndsWith("poll"));
  }
  const absl::Time deadline = absl::Now() + absl::Seconds(30);
  while (!ask().ends_with("wait")) {
    ASSERT_LT(absl::Now(), deadline);
    absl::SleepFor(absl::Milliseconds(10));
  }
  server_.reset();
  resume([] { return HttpResponse(); });
}

TEST_F(HttpServerTest, BodiesWithoutATokenWaitInALineOfTheirOwn) {
  absl::Notification begun;
  absl::Notification may_end;
  server_ =
      HttpServer::Listen({.host = "127.0.0.1"}, {.connections = 8}).value();
  server_->Serve(
      [&](const HttpRequest& request) -> HttpResponse {
        if (request.body == "slow") {
          begun.Notify();
          may_end.WaitForNotification();
        }
        return {.body = request.body_fault.ToString()};
      },
      [](const HttpRequest& request) { return request.target == "/token"; });
  const auto post = [](const char* target, const char* body) {
    return absl::StrCat("POST ", target,
                        " HTTP/1.0\r\nContent-Length: 4\r\n\r\n", body);
  };
  const uint16_t port = server_->address().port;
  Socket first(port);
  first.Send(post("/", "slow"));
  begun.WaitForNotification();
  EXPECT_THAT(Socket(port).Exchange(post("/", "next")), EndsWith("try again"));
  EXPECT_THAT(Socket(port).Exchange(post("/token", "next")), EndsWith("OK"));
  may_end.Notify();
  EXPECT_THAT(first.Exchange(""), EndsWith("OK"));
  EXPECT_THAT(Socket(port).Exchange(post("/", "next")), EndsWith("OK"));
}

TEST_F(HttpServerTest, IdleConnectionIsClosedWithoutAWord) {
  const uint16_t port = Start({.patience = absl::Milliseconds(200)});
  EXPECT_TRUE(Socket(port).IsClosed());
  Socket used(port);
  used.Exchange("GET /echo/word HTTP/1.1\r\n\r\n", "word");
  EXPECT_TRUE(used.IsClosed());
}

TEST_F(HttpServerTest, HalfSentRequestIsGivenUpOnAtTheLimit) {
  EXPECT_EQ(HttpLimits().patience, absl::Seconds(30));
  for (const std::string& part :
       {std::string("GET /ec"),
        absl::StrCat(kPut, "Content-Length: 2\r\n\r\nb")}) {
    server_ = HttpServer::Listen({.host = "127.0.0.1"},
                                 {.patience = absl::Milliseconds(200)})
                  .value();
    // Before the server starts, so that it never finds the connection idle.
    Socket socket(server_->address().port);
    socket.Send(part);
    const absl::Time start = absl::Now();
    server_->Serve([](const HttpRequest&) { return HttpResponse(); });
    EXPECT_THAT(socket.Exchange(""), AllOf(StartsWith("HTTP/1.1 408 "),
                                           HasSubstr("limit of 200ms")));
    EXPECT_GE(absl::Now() - start, absl::Milliseconds(200));
  }
}

TEST_F(HttpServerTest, RequestThatPausesWithinTheLimitIsServed) {
  Socket socket(Start());
  socket.Send("GET /ec");
  absl::SleepFor(absl::Milliseconds(250));
  EXPECT_THAT(socket.Exchange("ho/word HTTP/1.1\r\n\r\n", "word"),
              StartsWith("HTTP/1.1 200 "));
}

// What a test has for one HttpStream to say.
struct Feed {
  void Push(std::optional<std::string> chunk) {
    const std::lock_guard lock(mutex);
    chunks.push_back(std::move(chunk));
    wake();
  }
  bool AwaitDestruction() {
    return destroyed.WaitForNotificationWithTimeout(absl::Seconds(60));
  }

  std::mutex mutex;
  std::deque<std::optional<std::string>> chunks;
  // What it says when there are no chunks.
  std::string filler;
  std::function<void()> wake = [] {};
  absl::Notification destroyed;
};

class FeedStream : public HttpStream {
 public:
  explicit FeedStream(Feed& feed) : feed_(feed) {}
  ~FeedStream() override { feed_.destroyed.Notify(); }

  void Start(std::function<void()> wake) override {
    const std::lock_guard lock(feed_.mutex);
    feed_.wake = std::move(wake);
  }
  std::optional<std::string> Next() override {
    const std::lock_guard lock(feed_.mutex);
    if (feed_.chunks.empty()) return feed_.filler;
    std::optional<std::string> chunk = std::move(feed_.chunks.front());
    feed_.chunks.pop_front();
    return chunk;
  }

 private:
  Feed& feed_;
};

// Each GET /stream takes the next of `feeds_`. GET /peer answers the address.
class HttpStreamTest : public testing::Test {
 protected:
  static constexpr char kGet[] =
      "GET /stream HTTP/1.1\r\nAccept-Encoding: gzip\r\n\r\n";
  static constexpr char kEndOfHead[] = "\r\n\r\n";

  uint16_t Start(const HttpLimits& limits = {}) {
    router_.Add({.path = "/stream", .handler = [this](const Call&) {
                   return HttpResponse{.stream = std::make_shared<FeedStream>(
                                           feeds_.at(taken_++))};
                 }});
    router_.Add({.path = "/peer", .handler = [](const Call& call) {
                   return HttpResponse{.body = call.request.peer};
                 }});
    server_ = HttpServer::Listen({.host = "127.0.0.1"}, limits).value();
    server_->Serve(
        [this](const HttpRequest& request) { return router_.Handle(request); });
    return server_->address().port;
  }

  std::array<Feed, 16> feeds_;
  std::atomic<size_t> taken_ = 0;
  Router router_{{}};
  std::unique_ptr<HttpServer> server_;
};

TEST_F(HttpStreamTest, EachChunkArrivesAsItIsMadeAndUncompressed) {
  Socket socket(Start());
  EXPECT_THAT(socket.Exchange(kGet, kEndOfHead),
              AllOf(HasSubstr("Transfer-Encoding: chunked"),
                    testing::Not(HasSubstr("Content-"))));
  for (int i = 0; i < 200; ++i) {
    feeds_[0].Push("one.");
    ASSERT_EQ(socket.Exchange("", ".\r\n"), "4\r\none.\r\n");
  }
  const std::string large(0x1000, 'w');
  feeds_[0].Push(large);
  feeds_[0].Push(std::nullopt);
  EXPECT_EQ(socket.Exchange(""), "1000\r\n" + large + "\r\n0\r\n\r\n");
  EXPECT_TRUE(feeds_[0].AwaitDestruction());
}

TEST_F(HttpStreamTest, ClientOfHttp10GetsNoFraming) {
  feeds_[0].chunks = {"one", "two", std::nullopt};
  EXPECT_THAT(Socket(Start()).Exchange("GET /stream HTTP/1.0\r\n\r\n"),
              EndsWith("\r\n\r\nonetwo"));
}

TEST_F(HttpStreamTest, SilentStreamsHoldNoWorker) {
  const uint16_t port = Start();
  std::deque<Socket> readers;
  while (readers.size() < feeds_.size()) {
    readers.emplace_back(port).Exchange(kGet, kEndOfHead);
  }
  EXPECT_THAT(Socket(port).Exchange("GET /peer HTTP/1.0\r\n\r\n"),
              EndsWith("\r\n\r\n127.0.0.1"));
}

TEST_F(HttpStreamTest, SilentStreamOutlastsThePatienceForRequests) {
  const uint16_t port = Start({.patience = absl::Seconds(1),
                               .stream_patience = absl::Milliseconds(500)});
  Socket reader(port);
  reader.Exchange(kGet, kEndOfHead);
  // A later connection has run out of time, so the reader's would have too.
  EXPECT_TRUE(Socket(port).IsClosed());
  feeds_[0].Push("late.");
  EXPECT_EQ(reader.Exchange("", ".\r\n"), "5\r\nlate.\r\n");
}

TEST_F(HttpStreamTest, StreamGoesWhenItsClientLeaves) {
  Socket(Start()).Exchange(kGet, kEndOfHead);
  EXPECT_TRUE(feeds_[0].AwaitDestruction());
}

TEST_F(HttpStreamTest, ClientThatStopsReadingIsDropped) {
  feeds_[0].filler.assign(65536, 'w');
  Socket stalled(Start({.patience = absl::Hours(1),
                        .stream_patience = absl::Milliseconds(100)}));
  stalled.Exchange(kGet, kEndOfHead);
  EXPECT_TRUE(feeds_[0].AwaitDestruction());
}

TEST_F(HttpStreamTest, ShutdownEndsAStreamAndALaterWakeIsHarmless) {
  Socket reader(Start());
  reader.Exchange(kGet, kEndOfHead);
  server_.reset();
  EXPECT_TRUE(feeds_[0].destroyed.HasBeenNotified());
  feeds_[0].Push("unheard");
  EXPECT_EQ(reader.Exchange(""), "0\r\n\r\n");
}

}  // namespace
}  // namespace berth
