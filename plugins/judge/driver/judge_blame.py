"""What an exception says, and whether it is the sandbox's fault."""

REFUSALS = (
    "unsupported in this sandbox",
    "install python --scientific",
    "needs `together`",
    "to C ssize_t",
    "to C long",
)
"""The words of a refusal by the python tool or a proxy, and of an overflow of 32-bit sizes."""
COMMON_PACKAGES = """
    attr bs4 dateutil more_itertools mpmath networkx pytest pytz regex requests sortedcontainers
    sympy yaml
""".split()
"""Packages that graders usually have. A solution that imports any other missing one is at fault."""
PACKAGE_OF = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "yaml": "pyyaml",
}
"""The packages whose names are not those of their modules."""


def describe(error: BaseException) -> str:
    """An exception as one short line that UTF-8 can carry."""
    try:
        text = f"{type(error).__name__}: {error}".removesuffix(": ")
    except Exception:
        text = type(error).__name__
    return text[:300].encode(errors="replace").decode()


def files_in(error: BaseException) -> dict[str, int]:
    """The names of the files that an error has passed through, each with its innermost line."""
    lines = {}
    traceback = error.__traceback__
    while traceback:
        lines[traceback.tb_frame.f_code.co_filename.rpartition("/")[2]] = traceback.tb_lineno
        traceback = traceback.tb_next
    return lines


def lacking(error: BaseException | None, is_of_task: bool = False) -> str | None:
    """What the sandbox lacks, if that caused an error. Any module that the task imports counts."""
    for _ in range(10):
        if error is None:
            break
        if any(words in describe(error) for words in REFUSALS):
            return describe(error)
        if isinstance(error, PermissionError) and "subprocess.py" in files_in(error):
            return "a solution cannot start processes"
        name = error.name if isinstance(error, ModuleNotFoundError) else None
        if name and ((is_of_task and "." not in name) or name in COMMON_PACKAGES):
            # A stranger may own the name of a module that is the task's own.
            is_known = name in COMMON_PACKAGES or name in PACKAGE_OF
            package = PACKAGE_OF.get(name, name) if is_known else "PACKAGE"
            return f"{name} is not installed; `fumehood install python --with {package}` adds it"
        error = error.__cause__ or error.__context__
    return None
