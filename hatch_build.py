"""Makes the suite depend on its members: folders in a checkout, versions in a release."""

import os
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class Members(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        folders = sorted(path.parent for path in Path(self.root).glob("prepkit_*/pyproject.toml"))
        release = os.environ.get("PREPKIT_RELEASE")
        metadata["dependencies"] = [
            f"{folder.name}=={metadata['version']}"
            if release
            else f"{folder.name} @ {folder.as_uri()}"
            for folder in folders
        ]
