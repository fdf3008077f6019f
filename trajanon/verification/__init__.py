"""Checks a release against its promises.

Nothing here is shared with the code that makes releases, so that one mistake cannot hide in both.
"""
