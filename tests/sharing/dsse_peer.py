"""Signs and checks with securesystemslib, knowing of fumehood only what docs/internals/format.md says."""

import hashlib
import json
import sys
from pathlib import Path

from blake3 import blake3
from cryptography.hazmat.primitives.serialization import (
    load_pem_private_key,
    load_pem_public_key,
)
from securesystemslib.dsse import Envelope
from securesystemslib.signer import CryptoSigner, SSlibKey

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT = "https://in-toto.io/Statement/v1"


def signed_part(file: Path) -> tuple[bytes, bytes]:
    """The bytes that a signature covers, and its envelope."""
    data = file.read_bytes()
    if not data.startswith(b"fumehood"):
        return data, Path(f"{file}.sig").read_bytes()
    length = int.from_bytes(data[-36:-32], "little")
    return data[: -44 - length], data[-36 - length : -36]


def verify(file: Path, pem: bytes) -> None:
    covered, text = signed_part(file)
    envelope = Envelope.from_dict(json.loads(text))
    # Under the envelope's own id, so that a wrong key fails on the signature and not on its name.
    (keyid,) = envelope.signatures
    envelope.verify([SSlibKey.from_crypto(load_pem_public_key(pem), keyid)], 1)
    statement = json.loads(envelope.payload)
    assert (envelope.payload_type, statement["_type"]) == (PAYLOAD_TYPE, STATEMENT)
    digests = {"sha256": hashlib.sha256(covered).hexdigest(), "blake3": blake3(covered).hexdigest()}
    assert statement["subject"][0]["digest"] == digests
    print(json.dumps(statement))


def sign(file: Path, pem: bytes) -> None:
    digests = {"sha256": hashlib.sha256(file.read_bytes()).hexdigest()}
    statement = {
        "_type": STATEMENT,
        "subject": [{"name": file.name, "digest": digests}],
        "predicateType": "urn:fumehood:plugin:v1",
    }
    envelope = Envelope(json.dumps(statement).encode(), PAYLOAD_TYPE, {})
    envelope.sign(CryptoSigner(load_pem_private_key(pem, None)))
    Path(f"{file}.sig").write_text(json.dumps(envelope.to_dict(), indent=2))


if __name__ == "__main__":
    verb, name, key = sys.argv[1:]
    {"sign": sign, "verify": verify}[verb](Path(name), Path(key).read_bytes())
