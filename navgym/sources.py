"""A fingerprint of the code that a result came from, so that the result is not reused after an edit."""

import ast
import functools
import hashlib
import importlib.machinery
import os
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

OWN_PACKAGES = ("navgym", "navgym_agents", "navgym_training")


def users_code(things: Sequence[Any]) -> dict[str, bytes]:
    """By module, the source that defines these classes, functions and objects, and all that it imports in turn.

    An import inside a function counts too. navgym is left out, and so are installed packages that define none of them.
    """
    roots = {name for thing in things for name in _defining_modules(thing) if _package(name) not in OWN_PACKAGES}
    roots -= {name for name in roots if _package(name) in sys.stdlib_module_names - {"__main__"}}
    packages = {_package(name) for name in roots}
    sources: dict[str, bytes] = {}
    due = list(roots)
    while due:
        name = due.pop()
        if name in sources or _package(name) in OWN_PACKAGES:
            continue
        path = _file_of(name)
        if path is None and name in roots:  # typed at a prompt, where the same name may mean something else tomorrow
            sources[name] = repr((os.getpid(), [id(thing) for thing in things])).encode()
        elif path is not None and (_package(name) in packages or not is_installed(path)):
            sources[name] = path.read_bytes()
            due += _imports(name, path, sources[name])
    return sources


@functools.cache
def own_code_digest(*packages: str) -> str:
    """Of the source of these packages of navgym, which must have been imported."""
    digest = hashlib.sha256()
    for package in packages:
        for path in sorted(Path(str(sys.modules[package].__file__)).parent.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def is_installed(path: Path) -> bool:
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return any(path.resolve().is_relative_to(Path(folder).resolve()) for folder in libraries)


def _package(module: str) -> str:
    return module.partition(".")[0]


def _defining_modules(thing: Any) -> set[str]:
    if isinstance(thing, functools.partial):
        return _defining_modules(thing.func)
    kinds = (thing if isinstance(thing, type) else type(thing)).__mro__
    return {getattr(each, "__module__", None) or "builtins" for each in (thing, *kinds)}


def _file_of(module: str) -> Path | None:
    """It imports nothing, since that would run code."""
    origin = getattr(sys.modules.get(module), "__file__", None)
    if module not in sys.modules:
        folders: list[str] | None = None
        for part in module.split("."):
            spec = importlib.machinery.PathFinder.find_spec(part, folders)
            if spec is None:
                return None
            folders = list(spec.submodule_search_locations or ())
            origin = spec.origin
    return Path(origin) if origin and os.path.isfile(origin) else None


def _imports(module: str, path: Path, source: bytes) -> Iterator[str]:
    """Names that may be modules, with the packages that hold them."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # a compiled module, or one that fails when it is imported
        return
    home = module.split(".") if path.stem == "__init__" else module.split(".")[:-1]
    names = [module]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = home[: len(home) + 1 - node.level] if node.level else []
            names += [".".join(filter(None, (*base, node.module, alias.name))) for alias in node.names]
    for name in names:
        parts = name.split(".")
        yield from (".".join(parts[:count]) for count in range(1, len(parts) + 1))
