"""What the black-box tests share. `server` has the scripted server, and `ledger` one that charges."""

import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TOP_BUILDDIR", SOURCE / "build"))
