"""Saved files with any content and a valid checksum."""

import hashlib
import json
import zipfile


def opened(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("content.json")), archive.read("arrays.bin")


def write_members(path, document, arrays):
    digest = hashlib.sha256(document + arrays).hexdigest()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(
            "header.json", json.dumps({"kind": "recipe", "version": 1, "sha256": digest})
        )
        archive.writestr("content.json", document)
        archive.writestr("arrays.bin", arrays)
