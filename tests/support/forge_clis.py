"""The real `gh` and `glab`, signed in to loopback fakes with dummy tokens, and a throwaway certificate for those."""

import ipaddress
import json
import os
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PROGRAMS = Path(__file__).parents[2] / ".tools/forge-clis/bin"


class ForgeClis:
    """Put `env` in the environment of whatever uses the logins. Hosts may be signed in to afterwards."""

    def __init__(self, folder):
        if not ((PROGRAMS / "gh").exists() and (PROGRAMS / "glab").exists()):
            pytest.skip("gh and glab are missing. Run .ci/install-forge-clis.")
        self._folder, self._github, self._gitlab = folder, {}, {}
        for name in ("gh", "glab"):
            (folder / name).mkdir(parents=True)
        self.tls = _certify(folder / "certificate.pem", folder / "key.pem")
        self.env = {
            "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
            "SSL_CERT_FILE": str(folder / "certificate.pem"),
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",  # Keeps them from the developer's keyring.
            "GH_CONFIG_DIR": str(folder / "gh"),
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "false",
            "GLAB_CONFIG_DIR": str(folder / "glab"),
            "GLAB_CHECK_UPDATE": "false",
            "GLAB_SEND_TELEMETRY": "false",
        }
        self._save()

    def apply(self, monkeypatch):
        for name, value in self.env.items():
            monkeypatch.setenv(name, value)
        return self

    def sign_in_to_github(self, host, token):
        """It is taken for an Enterprise Server: serve /api/v3 and /api/graphql with `tls`."""
        self._github[host] = {"oauth_token": token, "user": "harmonic", "users": {"harmonic": {"oauth_token": token}}}
        self._save()

    def sign_in_to_gitlab(self, host, token, protocol="https", **more):
        self._gitlab[host] = {"token": token, "api_protocol": protocol, **more}
        self._save()

    def _save(self):
        glab = {"check_update": False, "telemetry": False, "hosts": self._gitlab}
        for name, value in {"gh/config": {"version": "1"}, "gh/hosts": self._github, "glab/config": glab}.items():
            path = self._folder / f"{name}.yml"
            path.write_text(json.dumps(value))
            path.chmod(0o600)


def _certify(certificate_file, key_file):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Throwaway")
    day = timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    certificate_file.write_bytes(certificate.public_bytes(pem))
    key_file.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate_file, key_file)
    return context
