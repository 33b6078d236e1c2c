"""The certificate to serve with: the user's, or one that is generated and then kept."""

import contextlib
import datetime
import ipaddress
import logging
import os
import socket
import ssl
import tempfile
from pathlib import Path

from aioice.ice import get_host_addresses
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from longwatch.engine import InputError
from longwatch.server._options import ServerOptions

LIFETIME = datetime.timedelta(days=397)  # the longest that browsers accept
RENEW_WITHIN = datetime.timedelta(days=60)

logger = logging.getLogger(__name__)


def certificate_files(options: ServerOptions) -> tuple[Path | None, Path | None]:
    """The certificate and key, or neither for plain HTTP."""
    if options.tls_cert is not None:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(options.tls_cert, options.tls_key, "")
        except OSError as error:
            cause = "they are not a PEM certificate and its unencrypted key"
            cause = cause if isinstance(error, ssl.SSLError) else str(error.strerror)
            raise InputError(f"--tls-cert and --tls-key can't be used: {cause}") from None
        return options.tls_cert, options.tls_key
    if not options.tls:
        return None, None
    # Kept between runs, so that a browser's exception for it lasts.
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "longwatch"
    certificate_file, key_file = folder / "certificate.pem", folder / "key.pem"
    names = _names(options)
    try:
        if not _is_usable(certificate_file, key_file, names):
            _generate(certificate_file, key_file, names)
    except OSError as error:
        raise InputError(f"--tls can't keep its certificate in {folder}: {error.strerror}") from None
    fingerprint = x509.load_pem_x509_certificate(certificate_file.read_bytes()).fingerprint(hashes.SHA256())
    logger.info("self-signed certificate %s, SHA-256 %s", certificate_file, fingerprint.hex(":"))
    return certificate_file, key_file


def _names(options: ServerOptions) -> set[x509.GeneralName]:
    hosts = {"localhost", "127.0.0.1", "::1", socket.gethostname(), options.host, *options.allowed_hosts}
    hosts |= {
        options.reachability.announced_address or "",
        *get_host_addresses(use_ipv4=True, use_ipv6=False),
    }
    names: set[x509.GeneralName] = set()
    for host in hosts - {"", "0.0.0.0", "::"}:
        try:
            names.add(x509.IPAddress(ipaddress.ip_address(host)))
        except ValueError:
            names.add(x509.DNSName(host.encode("idna").decode()))
    return names


def _is_usable(certificate_file: Path, key_file: Path, names: set[x509.GeneralName]) -> bool:
    with contextlib.suppress(OSError, ValueError, x509.ExtensionNotFound):
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate_file, key_file, "")
        certificate = x509.load_pem_x509_certificate(certificate_file.read_bytes())
        covered = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        remaining = certificate.not_valid_after_utc - datetime.datetime.now(datetime.UTC)
        return names <= set(covered) and remaining > RENEW_WITHIN
    return False


def _generate(certificate_file: Path, key_file: Path, names: set[x509.GeneralName]) -> None:
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Longwatch")])
    start = datetime.datetime.now(datetime.UTC) - datetime.timedelta(days=1)  # clients' clocks differ
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + LIFETIME)
        .add_extension(x509.SubjectAlternativeName(sorted(names, key=str)), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    key_file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=key_file.parent, delete=False) as private:  # for its owner only
        private.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    Path(private.name).replace(key_file)
    certificate_file.write_bytes(certificate.public_bytes(pem))
