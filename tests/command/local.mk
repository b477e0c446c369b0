EXTRA_DIST += tests/command/case.py
if HAVE_SQLITE
PYTHON_TESTS += tests/command/continue_test.py
PYTHON_TESTS += tests/command/curl_test.py
PYTHON_TESTS += tests/command/events_test.py
PYTHON_TESTS += tests/command/files_test.py
PYTHON_TESTS += tests/command/outcome_test.py
PYTHON_TESTS += tests/command/pages_test.py
PYTHON_TESTS += tests/command/reply_test.py
PYTHON_TESTS += tests/command/request_test.py
PYTHON_TESTS += tests/command/retry_test.py
PYTHON_TESTS += tests/command/usage_test.py
PYTHON_TESTS += tests/command/watching_test.py
PYTHON_TESTS += tests/command/write_out_test.py
endif
