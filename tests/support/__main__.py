"""Runs one file of unittest cases for automake: python3 -m support FILE [unittest arguments]."""

import sys
import unittest
from pathlib import Path

SKIPPED = 77


def main() -> int:
    path = Path(sys.argv[1]).resolve()
    sys.path.insert(0, str(path.parent))
    result = unittest.main(path.stem, argv=sys.argv[1:], exit=False, verbosity=2).result
    # A test with several failing subtests counts once.
    failed = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
    print(f"Tests: {result.testsRun}, Failures: {len(failed)}, Skipped: {len(result.skipped)}")
    if not result.wasSuccessful():
        return 1
    if result.skipped:
        return SKIPPED
    return 0 if result.testsRun else 1


sys.exit(main())
