if HAVE_SQLITE
PYTHON_TESTS += tests/simulate/simulate_test.py
endif
