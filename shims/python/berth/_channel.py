"""gRPC channels, and what their failures mean."""

import os
import ssl
from pathlib import Path

import grpc

from berth._addresses import HUNG_UP
from berth._errors import Code, Error, invalid
from berth._options import Tls

_HANDSHAKE_SIGNS = (
    "certificate verify failed",
    "certificate_verify_failed",
    "wrong version number",
    "wrong_version_number",
    " alert ",
    "_alert_",
    "peer name",
    "hostname verification",
)
_HANG_UP_SIGNS = ("socket closed", "broken pipe", "connection reset", "end of tcp stream")


def _read_pem(field: str, path: str | os.PathLike[str] | None) -> bytes | None:
    if path is None:
        return None
    try:
        text = Path(path).read_bytes()
    except OSError as error:
        raise invalid(f"cannot read the {field} {path}: {error.strerror}") from None
    if b"-----BEGIN " not in text:
        raise invalid(f"the {field} {path} is not a PEM file")
    return text


def _check_key(tls: Tls) -> None:
    """gRPC would only say that it cannot connect."""
    if tls.cert_file is None:
        return
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(tls.cert_file, tls.key_file, "")
    except OSError:
        message = f"{tls.key_file} is not the key of {tls.cert_file}, or is encrypted"
        raise invalid(message) from None


def open_channel(address: str, tls: Tls | None) -> grpc.Channel:
    arguments: list[tuple[str, int | str]] = [
        # One proposal holds a whole gang.
        ("grpc.max_receive_message_length", -1),
        # A shared connection would bring gRPC's own backoff with it.
        ("grpc.use_local_subchannel_pool", 1),
        ("grpc.service_config_disable_resolution", 1),
        ("grpc.enable_retries", 0),
    ]
    if tls is None:
        return grpc.insecure_channel(address, arguments)
    if tls.server_name:
        arguments.append(("grpc.ssl_target_name_override", tls.server_name))
    credentials = grpc.ssl_channel_credentials(
        root_certificates=_read_pem("ca_file", tls.ca_file),
        private_key=_read_pem("key_file", tls.key_file),
        certificate_chain=_read_pem("cert_file", tls.cert_file),
    )
    _check_key(tls)
    return grpc.secure_channel(address, credentials, arguments)


def explain(failure: grpc.RpcError, tls: Tls | None) -> Error:
    code, message = Code(failure.code().value[0]), failure.details() or ""
    if code is Code.UNKNOWN:
        return Error(Code.UNAVAILABLE, f"the server ended the session: {message}")
    # gRPC reports every failure to connect as UNAVAILABLE, so its words must tell.
    if code is Code.UNAVAILABLE and tls is not None:
        words = message.lower()
        if any(sign in words for sign in _HANDSHAKE_SIGNS):
            return Error(Code.UNAUTHENTICATED, f"the TLS handshake failed: {message}")
        if any(sign in words for sign in _HANG_UP_SIGNS):
            return Error(code, f"{HUNG_UP}: {message}")
    return Error(code, message)
