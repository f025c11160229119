"""Interpreters and compilers."""

ALONE = []
