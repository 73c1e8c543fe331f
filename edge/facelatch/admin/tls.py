"""The certificate of the web pages, and the door's own authority that signs it.

A phone that installs the authority trusts the pages for good. The authority is limited to the
names and addresses that the door had when it was made, so its key can vouch for no other site.
"""

import datetime as dt
import fcntl
import socket
import struct
from contextlib import suppress
from ipaddress import IPv4Address, ip_network
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from facelatch.home import Home

# Apple's devices refuse server certificates that last over 825 days.
LIFETIME = dt.timedelta(days=800)
RENEW_WITHIN = dt.timedelta(days=400)
#: Fixed dates, since a Pi's clock may be wrong when it first starts.
AUTHORITY_DATES = (dt.datetime(2020, 1, 1, tzinfo=dt.UTC), dt.datetime(2070, 1, 1, tzinfo=dt.UTC))
AUTHORITY_FILE = "tls-authority.pem"

_PEM = serialization.Encoding.PEM
_SIOCGIFADDR = 0x8915  # Linux's request for an interface's IPv4 address.

Name = x509.DNSName | x509.IPAddress


class _Authority(NamedTuple):
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey

    def allows(self, name: Name) -> bool:
        limits = self.certificate.extensions.get_extension_for_class(x509.NameConstraints)
        return _limit_to(name) in (limits.value.permitted_subtrees or ())


def ensure_certificate(home: Home, new_authority: bool = False) -> None:
    """Keep the home's certificate, or make one if it is missing, half spent or lacks a name.

    `new_authority` takes in addresses that the door has gained; phones must then install it anew.
    """
    chain = _chain(home)
    fresh = bool(chain) and home.tls_key.exists() and _has_long_to_run(chain[0])
    if fresh and len(chain) == 1 and not new_authority:
        return  # Release 0.1.0's, which has no authority. Scripts may have been given it to trust.
    names = _door_names()
    authority = None if new_authority else _saved_authority(home)
    if authority is None or not authority.allows(names[0]):
        authority = _make_authority(home, names)
    names = [name for name in names if authority.allows(name)]
    if not (fresh and chain[-1] == authority.certificate and set(names) <= set(_names(chain[0]))):
        _issue(home, authority, names)


def trusted_certificate(home: Home) -> bytes:
    """What a phone or a script should trust, as PEM: the authority, where there is one."""
    return _chain(home)[-1].public_bytes(_PEM)


def certified_names(home: Home) -> list[str]:
    """The names and addresses by which the pages can be reached without a warning."""
    return [str(name.value) for name in _names(_chain(home)[0])]


def fingerprint(certificate: Path | bytes) -> str:
    """The SHA-256 fingerprint of the first certificate in a PEM file, as browsers show it."""
    pem = certificate if isinstance(certificate, bytes) else certificate.read_bytes()
    return x509.load_pem_x509_certificate(pem).fingerprint(hashes.SHA256()).hex(":").upper()


def local_name() -> str:
    """The name under which Raspberry Pi OS announces itself to the local network."""
    return socket.gethostname().partition(".")[0].lower() + ".local"


def own_addresses() -> list[IPv4Address]:
    addresses = {IPv4Address("127.0.0.1")}
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        for _, interface in socket.if_nameindex():
            with suppress(OSError):  # It has no address.
                answer = fcntl.ioctl(probe, _SIOCGIFADDR, struct.pack("40s", interface.encode()))
                addresses.add(IPv4Address(answer[20:24]))
    return sorted(addresses)


def _door_names() -> list[Name]:
    # Never the bare host name: an authority for "house" could vouch for all of that domain.
    hosts = map(x509.DNSName, (local_name(), "localhost"))
    return [*hosts, *map(x509.IPAddress, own_addresses())]


def _limit_to(name: Name) -> Name:
    return x509.IPAddress(ip_network(name.value)) if isinstance(name, x509.IPAddress) else name


def _make_authority(home: Home, names: list[Name]) -> _Authority:
    key = ec.generate_private_key(ec.SECP256R1())
    # The number tells two doors of one name apart in a phone's list.
    subject = _subject(f"facelatch {local_name()[:40]} {x509.random_serial_number() % 10**6:06}")
    certificate = (
        _builder(subject, subject, key, *AUTHORITY_DATES)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(_key_usage(signs_certificates=True), critical=True)
        .add_extension(x509.NameConstraints(list(map(_limit_to, names)), None), critical=True)
        .sign(key, hashes.SHA256())
    )
    home.write(home.path / AUTHORITY_FILE, certificate.public_bytes(_PEM) + _private_pem(key))
    return _Authority(certificate, key)


def _issue(home: Home, authority: _Authority, names: list[Name]) -> None:
    key, now = ec.generate_private_key(ec.SECP256R1()), dt.datetime.now(dt.UTC)
    issuer_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.key.public_key())
    dates = now - dt.timedelta(days=2), now + LIFETIME
    certificate = (
        _builder(_subject("facelatch web pages"), authority.certificate.subject, key, *dates)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(_key_usage(signs_certificates=False), critical=True)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(issuer_id, critical=False)
        .sign(authority.key, hashes.SHA256())
    )
    # The old certificate goes first, so that a power cut never pairs it with the new key.
    home.tls_certificate.unlink(missing_ok=True)
    home.write(home.tls_key, _private_pem(key))
    chain = certificate.public_bytes(_PEM) + authority.certificate.public_bytes(_PEM)
    home.write(home.tls_certificate, chain)


def _builder(
    subject: x509.Name,
    issuer: x509.Name,
    key: ec.EllipticCurvePrivateKey,
    start: dt.datetime,
    end: dt.datetime,
) -> x509.CertificateBuilder:
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(end)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
    )


def _key_usage(signs_certificates: bool) -> x509.KeyUsage:
    return x509.KeyUsage(
        digital_signature=not signs_certificates,
        key_cert_sign=signs_certificates,
        crl_sign=signs_certificates,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )


def _subject(words: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, words)])


def _private_pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())


def _saved_authority(home: Home) -> _Authority | None:
    with suppress(FileNotFoundError, ValueError):
        pem = (home.path / AUTHORITY_FILE).read_bytes()
        key = serialization.load_pem_private_key(pem, password=None)
        if isinstance(key, ec.EllipticCurvePrivateKey):
            return _Authority(x509.load_pem_x509_certificate(pem), key)
    return None


def _chain(home: Home) -> list[x509.Certificate]:
    """The pages' certificate, then its authority. Empty if the file is missing or damaged."""
    try:
        return x509.load_pem_x509_certificates(home.tls_certificate.read_bytes())
    except (FileNotFoundError, ValueError):
        return []


def _names(certificate: x509.Certificate) -> x509.SubjectAlternativeName:
    return certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value


def _has_long_to_run(certificate: x509.Certificate) -> bool:
    now = dt.datetime.now(dt.UTC)
    return certificate.not_valid_before_utc <= now < certificate.not_valid_after_utc - RENEW_WITHIN
