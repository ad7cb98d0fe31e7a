"""Certificates, on both sides."""

import dataclasses
import subprocess

import pytest
from recorder import refused

import berth


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Has NAME.pem and NAME.key, each self-signed."""
    directory = tmp_path_factory.mktemp("tls")
    for file, name in {"berth": "berth.test", "rm": "rm", "west": "west", "stranger": "rm"}.items():
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
            f"-subj /CN={name} -addext subjectAltName=DNS:{name} -out {file}.pem -keyout {file}.key"
        )
        subprocess.run(command.split(), cwd=directory, check=True, capture_output=True)
    trusted = (directory / "rm.pem").read_text() + (directory / "west.pem").read_text()
    (directory / "shims.pem").write_text(trusted)
    return directory


@pytest.fixture
def server(serve, files):
    own = ["--tls-cert", files / "berth.pem", "--tls-key", files / "berth.key"]
    return serve(*own, "--tls-client-ca", files / "shims.pem", "--insecure-http", tcp=True)


def identity(files, name, **changes):
    tls = berth.Tls(
        ca_file=files / "berth.pem",
        cert_file=files / f"{name}.pem",
        key_file=files / f"{name}.key",
        server_name="berth.test",
    )
    return dataclasses.replace(tls, **changes)


def test_a_shim_with_its_certificate_is_served_and_recovers(server, connect, files):
    shim = connect(server, tls=identity(files, "rm")).begin()
    shim.ask("a")
    shim.expect("start a on n")
    server.kill()
    server.start()
    shim.ask("b")
    shim.expect("start b on n")
    assert server.books() == {"a": "n", "b": "n"}


def test_a_wrong_or_missing_certificate_is_refused(server, connect, files):
    for code, words, tls in [
        ("UNAUTHENTICATED", server.address, identity(files, "stranger")),
        ("UNAUTHENTICATED", server.address, identity(files, "rm", cert_file=None, key_file=None)),
        ("UNAUTHENTICATED", "handshake", identity(files, "rm", server_name="other.test")),
        ("UNAUTHENTICATED", "handshake", identity(files, "rm", ca_file=files / "west.pem")),
        ("PERMISSION_DENIED", "rm", identity(files, "west")),
    ]:
        with refused(code, words):
            connect(server, tls=tls)


def test_a_bad_file_is_named(server, connect, files):
    (files / "empty").touch()
    for words, changes in [
        ("missing: No such file", {"ca_file": files / "missing"}),
        ("empty is not a PEM file", {"cert_file": files / "empty"}),
        ("west.key is not the key of", {"key_file": files / "west.key"}),
        ("both cert_file and key_file", {"key_file": None}),
    ]:
        with refused("INVALID_ARGUMENT", words):
            connect(server, tls=identity(files, "rm", **changes))
