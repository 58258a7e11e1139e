"""Looks inside the standard modules that do nothing when they are imported."""

import importlib
import sys
from importlib.machinery import PathFinder
from types import ModuleType

# An allow-list, because importing some modules (antigravity, this, unittest.__main__) acts.
_HARMLESS = """
    abc argparse array ast asyncio atexit base64 binascii bisect bz2 calendar cmath codecs collections concurrent
    concurrent.futures configparser contextlib contextvars copy csv ctypes dataclasses datetime decimal difflib email
    email.message email.utils enum errno fcntl fnmatch fractions ftplib functools gc getpass glob gzip hashlib heapq
    hmac html html.parser http http.client http.cookiejar http.cookies http.server importlib importlib.util inspect io
    ipaddress itertools json locale logging logging.config logging.handlers lzma marshal math mimetypes
    multiprocessing operator os os.path pathlib pickle platform pprint queue random re secrets select selectors
    shelve shlex shutil signal smtplib socket socketserver sqlite3 ssl stat statistics string struct subprocess sys
    tarfile tempfile textwrap threading time timeit tomllib traceback types typing unicodedata unittest unittest.mock
    urllib urllib.error urllib.parse urllib.request uuid warnings weakref xml xml.dom xml.dom.minidom xml.etree
    xml.etree.ElementTree xml.sax xml.sax.saxutils zipfile zlib zoneinfo
"""
MODULES = frozenset(_HARMLESS.split())


def load(name: str) -> ModuleType | None:
    """Imports a listed module, if this Python has it."""
    try:
        return importlib.import_module(name) if name in MODULES else None
    except ImportError:
        return None


def exports(name: str) -> set[str] | None:
    """Gives what a star import of a module binds, or None when that is not known."""
    module = load(name)
    if module is None:
        return None
    return set(getattr(module, "__all__", None) or (item for item in dir(module) if not item.startswith("_")))


def lacks_module(parent: str, name: str) -> bool:
    """Says whether "import parent.name" is known to fail. It looks for the submodule without importing it."""
    module, whole = load(parent), f"{parent}.{name}"
    if module is None or whole in sys.modules:
        return False
    return not hasattr(module, "__path__") or PathFinder.find_spec(whole, module.__path__) is None


def lacks_name(parent: str, name: str) -> bool:
    """Says whether "from parent import name" is known to fail."""
    return lacks_module(parent, name) and not hasattr(load(parent), name)


def provider(path: str) -> str | None:
    """Names the import that makes a use such as urllib.parse.quote work."""
    name, *rest = path.split(".")
    while rest and f"{name}.{rest[0]}" in MODULES and name != "os":
        name += "." + rest.pop(0)
    module = load(name)
    if module is None or not rest or not hasattr(module, rest[0]):
        return None
    # A package holds an unlisted submodule only if something else happened to import it.
    member = getattr(module, rest[0])
    return None if isinstance(member, ModuleType) and member.__name__.startswith(name + ".") else name
