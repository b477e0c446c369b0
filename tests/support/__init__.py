"""What the black-box tests share. `support.server` has the scripted server."""

import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TOP_BUILDDIR", SOURCE / "build"))
