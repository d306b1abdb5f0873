"""Generated Search Console rows, and a mock of its API and token endpoint."""

import json
from datetime import date, timedelta
from urllib.parse import parse_qs

import numpy as np
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import jwt

from rankdrift.demo.mock_sites.base import build_json_response

ACCESS_TOKEN = "generated-access-token-0123456789"


def get_true_rate(position):
    return 0.3 / position


def format_daily_rows(positions_by_query, first_day=date(2026, 1, 1), impressions=400):
    """Return a CSV file's text. A position of None gives no row."""
    generator = np.random.default_rng(1)
    lines = ["date,query,page,clicks,impressions,position"]
    for query, positions in positions_by_query.items():
        for offset, level in enumerate(positions):
            if level is not None:
                position = max(1, round(level + generator.normal(0, 0.1), 2))
                clicks = generator.binomial(impressions, get_true_rate(position))
                day = first_day + timedelta(offset)
                lines.append(
                    f"{day},{query},https://example.org/,{clicks},{impressions},{position}"
                )
    return "\n".join(lines)


class MockSearchConsole:
    """Serves `rows` in pages of two, to the holder of the key that `write_key` generates."""

    def __init__(self):
        self.rows = []
        self.first_incomplete_date = None
        self.bodies = []
        self.is_key_revoked = False
        self._key = rsa.generate_private_key(65537, 2048)
        self.private_key = self._key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        ).decode()

    def write_key(self, path, origin):
        key = {"type": "service_account", "client_email": "reader@example.org"}
        key |= {"private_key": self.private_key, "token_uri": f"{origin}/token"}
        path.write_text(json.dumps(key))

    def __call__(self, request):
        if request.path == "/token":
            public_key = self._key.public_key().public_bytes(
                serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
            )
            (assertion,) = parse_qs(request.body.decode())["assertion"]
            claims = jwt.decode(assertion, public_key, clock_skew_in_seconds=2 * 86_400)
            if self.is_key_revoked or not claims["scope"].endswith("/webmasters.readonly"):
                return build_json_response({"error": "invalid_grant"}, 400)
            return build_json_response({"access_token": ACCESS_TOKEN, "expires_in": 3600})
        if not request.path.startswith("/webmasters/"):
            return None
        authorization = request.headers["Authorization"]
        is_own_site = "/sites/sc-domain%3Aexample.org/" in request.path
        if authorization != f"Bearer {ACCESS_TOKEN}" or not is_own_site:
            return build_json_response({"error": {"message": f"Denied: {authorization}"}}, 403)
        body = json.loads(request.body)
        self.bodies.append(body)
        rows = [row for row in self.rows if body["startDate"] <= row["keys"][0] <= body["endDate"]]
        payload = {"rows": page} if (page := rows[body["startRow"] :][:2]) else {}
        if self.first_incomplete_date and self.first_incomplete_date <= body["endDate"]:
            payload["metadata"] = {"firstIncompleteDate": self.first_incomplete_date}
        return build_json_response(payload)
