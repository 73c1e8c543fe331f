"""Makes and reads certificates. Its library is large, so a link loads it only if it must."""

from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import NameOID

from facelatch.errors import FacelatchError
from facelatch.site.crypto import TLS_NAME, OfficeKeys


def server_certificate(keys: OfficeKeys) -> bytes:
    """As DER. It holds at any date, since a Pi may start with a wrong clock."""
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, TLS_NAME)])
    return (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(keys.tls_key.public_key())
        .serial_number(1)
        .not_valid_before(datetime(1970, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(9999, 12, 31, tzinfo=UTC))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(TLS_NAME)]), critical=False)
        .sign(keys.tls_key, None)
        .public_bytes(Encoding.DER)
    )


def server_key(keys: OfficeKeys) -> bytes:
    """As PEM."""
    return keys.tls_key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def read_authority(path: str) -> bytes:
    """The certificates in a PEM file, as DER."""
    try:
        certificates = x509.load_pem_x509_certificates(Path(path).expanduser().read_bytes())
    except (OSError, ValueError):
        raise FacelatchError(
            f"{path} is not a PEM certificate that can be read; correct site.ca_certificate"
        ) from None
    return b"".join(certificate.public_bytes(Encoding.DER) for certificate in certificates)
