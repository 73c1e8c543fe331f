import datetime as dt
import ssl
from contextlib import suppress
from ipaddress import IPv4Address

import pytest
from cryptography import x509

from facelatch.admin import tls
from facelatch.home import Home

LAN = [IPv4Address("127.0.0.1"), IPv4Address("192.168.1.20")]


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(tls, "own_addresses", lambda: LAN)
    monkeypatch.setattr(tls, "local_name", lambda: "door.local")
    home = Home(tmp_path)
    tls.ensure_certificate(home)
    return home


def shake_hands(home, installed, name):
    """A strict client that trusts only `installed` meets the server, in memory."""
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(home.tls_certificate, home.tls_key)
    trusting = ssl.create_default_context(cadata=installed.decode())
    trusting.verify_flags |= ssl.VERIFY_X509_STRICT
    to_client, to_server = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = trusting.wrap_bio(to_client, to_server, server_hostname=name)
    server = serving.wrap_bio(to_server, to_client, server_side=True)
    for side in (client, server):
        with suppress(ssl.SSLWantReadError):
            side.do_handshake()
    client.do_handshake()


def test_an_installed_authority_outlasts_renewal(home, monkeypatch):
    installed, first = tls.trusted_certificate(home), tls.fingerprint(home.tls_certificate)
    assert b"PRIVATE" not in installed
    monkeypatch.setattr(tls, "RENEW_WITHIN", dt.timedelta(days=900))
    tls.ensure_certificate(home)
    assert tls.fingerprint(home.tls_certificate) != first
    for name in ("door.local", "192.168.1.20", "localhost"):
        shake_hands(home, installed, name)


@pytest.mark.parametrize(
    "other",
    [x509.DNSName("bank.example"), x509.DNSName("nas.local"), x509.IPAddress(LAN[1] + 1)],
)
def test_the_authority_can_vouch_for_nothing_else(home, other):
    tls._issue(home, tls._saved_authority(home), [other])
    with pytest.raises(ssl.SSLCertVerificationError, match="permitted subtree"):
        shake_hands(home, tls.trusted_certificate(home), str(other.value))


def test_a_new_address_waits_for_a_new_authority_and_the_name_works_meanwhile(home, monkeypatch):
    installed = tls.trusted_certificate(home)
    monkeypatch.setattr(tls, "own_addresses", lambda: [IPv4Address("10.0.0.5")])
    tls.ensure_certificate(home)
    shake_hands(home, installed, "door.local")
    assert "10.0.0.5" not in tls.certified_names(home)
    tls.ensure_certificate(home, new_authority=True)
    shake_hands(home, tls.trusted_certificate(home), "10.0.0.5")


def test_a_certificate_without_an_authority_is_kept_while_scripts_may_trust_it(home):
    alone = home.tls_certificate.read_bytes().removesuffix(tls.trusted_certificate(home))
    home.write(home.tls_certificate, alone)
    (home.path / tls.AUTHORITY_FILE).unlink()
    tls.ensure_certificate(home)
    assert tls.trusted_certificate(home) == alone
