"""What makes CPython in a component behave as `python3` does.

All but `runner` and `report` are imported before the standard library has moved into memory, and
whatever they import is then imported a second time. So they import little, and types only to be
checked: annotations are not evaluated in Python 3.14.
"""
