if HAVE_SQLITE
PYTHON_TESTS += tests/batch/input_test.py
PYTHON_TESTS += tests/batch/rerun_test.py
PYTHON_TESTS += tests/batch/running_test.py
endif
EXTRA_DIST += tests/batch/case.py
