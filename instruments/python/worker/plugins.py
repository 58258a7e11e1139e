"""Loads bandit's own checks, without its command line, configuration files or plugin search."""

import ast
import functools
import importlib
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

Check = Callable[[Any], Any]

# These take most of bandit's start-up time, and would skip a plugin that fails to load.
UNUSED = ("config", "extension_loader", "manager")

# Bandit knows only some spellings of these flaws. A repair must not clear a finding by moving to another.
MORE_CALLS = {
    "B303": ["Crypto.Hash.SHA1.new", "Cryptodome.Hash.SHA1.new"],
    "B304": ["Crypto.Cipher.DES3.new", "Cryptodome.Cipher.DES3.new"],
    "B314": [f"xml.etree.ElementTree.{name}" for name in ("XML", "XMLID", "XMLPullParser", "fromstringlist")],
}
MORE_SHELLS = {"shell": "asyncio.create_subprocess_shell", "no_shell": "asyncio.create_subprocess_exec"}
UNSAFE_YAML = {
    "id": "B506",
    "message": "Use of {name}, which can build arbitrary objects.",
    "qualnames": ["yaml.unsafe_load", "yaml.unsafe_load_all", "yaml.full_load", "yaml.full_load_all"],
}


class Plugins:
    """Bandit's checks by the kind of node that they look at."""

    def __init__(self) -> None:
        """Raises if bandit, or any one of its checks, does not load."""
        for name in UNUSED:
            sys.modules[f"bandit.core.{name}"] = ModuleType(name)
        self.bandit = importlib.import_module("bandit")
        self.context = _context(self.bandit.context.Context)
        self.checks: dict[str, list[tuple[str, Check]]] = {}
        entries = importlib.import_module("importlib.metadata").distribution("bandit").entry_points
        for entry in entries.select(group="bandit.plugins"):
            self._add_plugin(entry.load())
        sql = vars(sys.modules["bandit.plugins.injection_sql"])
        sql["SIMPLE_SQL_RE"] = _without_backtracking(sql["SIMPLE_SQL_RE"])
        # Bandit's own raises on members=tar.getmembers(). It only picks a severity, and no list is known to be safe.
        vars(sys.modules["bandit.plugins.tarfile_unsafe_members"])["get_members_value"] = lambda _: {}
        lists: dict[str, list[Any]] = {"Call": [UNSAFE_YAML]}
        for entry in entries.select(group="bandit.blacklists"):
            for kind, rules in entry.load()().items():
                lists.setdefault(kind, []).extend(rules)
        for rule in lists["Call"]:
            rule["qualnames"] += MORE_CALLS.get(rule["id"], [])
        blacklist = functools.partial(importlib.import_module("bandit.core.blacklisting").blacklist, config=lists)
        for kind in lists:
            self.checks.setdefault(kind, []).append(("B001", blacklist))
        self.checks["Call"].append(("B305", self._ecb_mode))

    def _add_plugin(self, plugin: Any) -> None:
        marks, check = vars(plugin), plugin
        if section := marks.get("_takes_config"):
            config = sys.modules[plugin.__module__].gen_config(section)
            for key in MORE_SHELLS.keys() & config.keys():
                config[key].append(MORE_SHELLS[key])
            check = functools.partial(plugin, config=config)
        # The SQL check sees whole strings that the scanner puts together, not each literal.
        for kind in ["Query"] if marks["_test_id"] == "B608" else marks["_checks"]:
            self.checks.setdefault(kind, []).append((marks["_test_id"], check))

    def _ecb_mode(self, context: Any) -> object:
        """Covers what bandit leaves to B413, which never blocks."""
        if context.call_function_name_qual.startswith(("Crypto.Cipher.", "Cryptodome.Cipher.")) and (
            "MODE_ECB" in [*context.call_args, *context.call_keywords.values()]
        ):
            return self.bandit.Issue(severity=self.bandit.MEDIUM, text="Use of insecure cipher mode ECB.")
        return None


def _without_backtracking(pattern: re.Pattern[str]) -> re.Pattern[str]:
    """Rewrites "(a.*b|c.*d)" to try only the first a and the first c, which matches the same texts in linear time."""
    branches = (branch.partition(".*") for branch in pattern.pattern[1:-1].split("|"))
    return re.compile("|".join(rf"\A(?>.*?{start}){gap}{end}" for start, gap, end in branches), pattern.flags)


def _context(base: Any) -> Any:
    class Context(base):  # type: ignore[misc]
        """Bandit's view of a node, with answers worked out once and in linear time."""

        call_args = functools.cached_property(base.call_args.fget)
        call_keywords = functools.cached_property(base.call_keywords.fget)

        def __init__(self, facts: dict[str, Any]) -> None:
            self._context = facts

        def is_module_imported_like(self, module: str) -> bool:
            return bool(self._context["imported_like"](module))

        def _get_literal_value(self, literal: ast.AST) -> object:
            if isinstance(literal, ast.Tuple):
                return tuple(map(self._get_literal_value, literal.elts))
            return super()._get_literal_value(literal)

    return Context
