#ifndef BERTH_ADMIN_HTTP_GZIP_H_
#define BERTH_ADMIN_HTTP_GZIP_H_

#include "admin/http/message.h"

namespace berth {

// Compresses the body if the request accepts gzip and the body is long enough
// to gain from it.
void CompressIfAccepted(const HttpRequest& request, HttpResponse& response);

}  // namespace berth

#endif  // BERTH_ADMIN_HTTP_GZIP_H_
