"""The TLS parameters of a database URL. They have libpq's names on every server, and whatever asks for TLS verifies."""

import ssl
from dataclasses import dataclass

from sqlalchemy import URL

from conductor.store.dialects.urls import wrong

PARAMETERS = ("sslmode", "sslrootcert", "sslcert", "sslkey")
_VERIFIED = ("verify-full", "verify-ca", "require")
_UNVERIFIED = ("prefer", "disable")


@dataclass(frozen=True, slots=True)
class Tls:
    mode: str | None  # verify-full, prefer, disable, or None where the URL does not say
    authority: str | None  # None for those that the system trusts
    certificate: str | None
    key: str | None

    @property
    def is_verified(self) -> bool:
        return self.mode == "verify-full"

    def context(self) -> ssl.SSLContext:
        """Checks the certificate and the host name."""
        try:
            context = ssl.create_default_context(cafile=self.authority)
        except OSError as error:
            raise wrong(f"sslrootcert: cannot read certificates from {self.authority}: {error.strerror}") from None
        try:
            if self.certificate:
                # With no password given, an encrypted key would make OpenSSL ask for one on the terminal.
                context.load_cert_chain(self.certificate, self.key, password="")
        except OSError as error:
            raise wrong(f"sslcert, sslkey: cannot read {self.certificate} and its key: {error.strerror}") from None
        return context


def read_tls(url: URL) -> Tls:
    mode, authority, certificate, key = (str(url.query.get(name, "")) or None for name in PARAMETERS)
    has_files = bool(authority or certificate or key)
    if mode is not None and mode not in (*_VERIFIED, *_UNVERIFIED):
        raise wrong("sslmode is verify-full, prefer or disable")
    if has_files and mode in _UNVERIFIED:
        raise wrong(f"sslmode={mode} would leave the certificates unused; write sslmode=verify-full")
    if key and not certificate:
        raise wrong("sslkey needs sslcert")
    mode = "verify-full" if has_files or mode in _VERIFIED else mode
    return Tls(mode, None if authority == "system" else authority, certificate, key)
