"""Assertions that several suites make."""


def assert_has(found, expected):
    assert {name: found.get(name) for name in expected} == expected
