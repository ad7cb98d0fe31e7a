#include "rmproxy/grpc/local_user.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "absl/strings/str_cat.h"
#include "core/text.h"

namespace berth {
namespace {

union SocketAddress {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;
};

void CopyEnd(const SocketAddress& end, __be16& port, __be32* host) {
  if (end.any.sa_family == AF_INET) {
    port = end.v4.sin_port;
    *host = end.v4.sin_addr.s_addr;
  } else {
    port = end.v6.sin6_port;
    std::memcpy(host, &end.v6.sin6_addr, sizeof(in6_addr));
  }
}

}  // namespace

absl::Status CheckOwner(LocalUser caller, LocalUser owner,
                        const std::string& rm) {
  if (caller == owner || caller == uid_t{0}) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat(
      "rmID ", Quoted(rm), " belongs to ",
      owner.has_value() ? absl::StrCat("the local user with uid ", *owner)
                        : "a client of another host",
      "; stop that shim and register, or use another rmID"));
}

PeerUsers::PeerUsers()
    : netlink_(
          socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG)) {}

PeerUsers::~PeerUsers() { close(netlink_); }

LocalUser PeerUsers::Find(int connection) const {
  SocketAddress own{};
  SocketAddress peer{};
  socklen_t size = sizeof(own);
  if (getsockname(connection, &own.any, &size) != 0) return std::nullopt;
  if (own.any.sa_family == AF_UNIX) {
    ucred client{};
    size = sizeof(client);
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &client, &size) != 0)
      return std::nullopt;
    return client.uid;
  }
  if (getpeername(connection, &peer.any, &size) != 0) return std::nullopt;

  // TCP has no such option, so look the client's socket up by its two ends, as
  // sock_diag(7) describes. The kernel has answered when send() returns.
  struct {
    nlmsghdr head;
    inet_diag_req_v2 body;
  } question{{.nlmsg_len = sizeof(question),
              .nlmsg_type = SOCK_DIAG_BY_FAMILY,
              .nlmsg_flags = NLM_F_REQUEST},
             {.sdiag_family = static_cast<__u8>(peer.any.sa_family),
              .sdiag_protocol = IPPROTO_TCP}};
  inet_diag_sockid& id = question.body.id;
  CopyEnd(peer, id.idiag_sport, id.idiag_src);
  CopyEnd(own, id.idiag_dport, id.idiag_dst);
  id.idiag_if = peer.any.sa_family == AF_INET6 ? peer.v6.sin6_scope_id : 0;
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  struct {
    nlmsghdr head;
    inet_diag_msg body;
  } answer{};
  if (send(netlink_, &question, sizeof(question), 0) < 0 ||
      recv(netlink_, &answer, sizeof(answer), MSG_DONTWAIT) < 0 ||
      answer.head.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
    return std::nullopt;
  }
  // Two answers could pass for root's. A socket that its client has closed has
  // no inode and may show uid 0. And if there is no such socket, the kernel
  // gives one that listens on the client's port.
  if (answer.body.idiag_inode == 0 ||
      answer.body.id.idiag_dport != id.idiag_dport) {
    return std::nullopt;
  }
  return answer.body.idiag_uid;
}

}  // namespace berth
