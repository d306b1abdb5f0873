"""Root certificates for verified HTTPS on every platform."""

import os
import ssl

import certifi


def configure_root_certificates() -> None:
    """Point OpenSSL at the user's CA file, else the system's, else certifi's.

    Twisted reads only OpenSSL's default paths, which are empty on Windows and macOS, and Scrapy
    has no setting for them. The environment variables that override them are set for this process.
    """
    paths = ssl.get_default_verify_paths()  # honours SSL_CERT_FILE and SSL_CERT_DIR
    os.environ["SSL_CERT_FILE"] = paths.cafile or certifi.where()
    if paths.capath:
        os.environ["SSL_CERT_DIR"] = paths.capath
