PYTHON_TESTS += tests/demo/demo_test.py
