"""Certificate verification in a real crawl, against a loopback server with a generated CA."""

import json
import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from support.search_sites import KEYS, build_results, build_service_body

PEM = serialization.Encoding.PEM

# Simulates Windows and macOS, where OpenSSL's default paths do not exist.
LAUNCHER = """
import os, ssl, certifi
from rankdrift.cli import main
for variable in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
    os.environ.pop(variable, None)
if user_file := os.environ.get("TEST_USER_CA_FILE"):
    os.environ["SSL_CERT_FILE"] = user_file
if certifi_file := os.environ.get("TEST_CERTIFI_FILE"):
    certifi.where = lambda: certifi_file
system_file = os.environ.get("TEST_SYSTEM_CA_FILE", "missing.pem")
ssl._ssl.get_default_verify_paths = lambda: ("SSL_CERT_FILE", system_file, "SSL_CERT_DIR", "none")
main()
"""


def create_certificate(name, key, issuer_key, extension):
    def create_name(common_name):
        return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])

    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer_name=create_name("Test CA"),
        subject_name=create_name(name),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(1),
        not_valid_after=now + timedelta(1),
    )
    return builder.add_extension(extension, critical=False).sign(issuer_key, hashes.SHA256())


class SearchHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.dumps(build_service_body("serpapi", build_results(0, 10))).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def tls_port(tmp_path):
    """Serve HTTPS with a certificate for localhost, signed by the CA in ca.pem."""
    ca_key, server_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    ca = create_certificate("Test CA", ca_key, ca_key, x509.BasicConstraints(True, None))
    names = x509.SubjectAlternativeName([x509.DNSName("localhost")])
    certificate = create_certificate("localhost", server_key, ca_key, names)
    private_bytes = server_key.private_bytes(
        PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "ca.pem").write_bytes(ca.public_bytes(PEM))
    (tmp_path / "server.pem").write_bytes(private_bytes + certificate.public_bytes(PEM))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), SearchHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.mark.parametrize(
    ("ca_variable", "host", "is_trusted"),
    [
        pytest.param("TEST_CERTIFI_FILE", "localhost", True, id="no system roots"),
        pytest.param("TEST_SYSTEM_CA_FILE", "localhost", True, id="system roots"),
        pytest.param("TEST_USER_CA_FILE", "localhost", True, id="SSL_CERT_FILE"),
        pytest.param("TEST_UNUSED", "localhost", False, id="unknown CA"),
        pytest.param("TEST_CERTIFI_FILE", "127.0.0.1", False, id="wrong host"),
    ],
)
def test_certificates_are_verified(project, sites, tls_port, ca_variable, host, is_trusted):
    (project.directory / "launcher.py").write_text(LAUNCHER)
    sites.origin = f"https://{host}:{tls_port}"
    project.write_study([], search={"source": "serpapi", "depth": 10}, queries=[{"text": "q"}])
    environment = {**KEYS, ca_variable: str(project.directory / "ca.pem")}
    project.run_command("crawl", module="launcher", env=environment, status=0 if is_trusted else 1)
    assert project.select_rows("select count(*) from search_results") == [
        (10 if is_trusted else 0,)
    ]
