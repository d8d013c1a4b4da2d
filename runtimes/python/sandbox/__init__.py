"""What makes CPython in WebAssembly behave as `python3` does.

`frames`, `library`, `packed` and `snapshot` are imported before the default build's standard library
has moved into memory, and whatever they import is then imported a second time. So they import
little, and types only to be checked: annotations are not evaluated in Python 3.14.
"""
