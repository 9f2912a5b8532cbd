"""The parts of the helper that a patch has beside the tests of a service.

The parts that a service needs are joined into one file, so their names must not
clash. The search uses the same file.
"""
