"""A digest of a user's policy, so that answers from before and after an edit are never mixed."""

import ast
import functools
import hashlib
import importlib.util
import site
import sys
from collections.abc import Iterator
from pathlib import Path

from longwatch.engine._base import InputError, names_module


def policy_digest(name: str) -> str | None:
    """Of the source as it was when the class was first used. None for a built-in policy."""
    return _first_digest(_class_of(name)) if names_module(name) else None


def check_unedited(name: str) -> None:
    """Python keeps a module that it has loaded, so a notebook would go on running the old code."""
    if names_module(name) and policy_digest(name) != _digest(_class_of(name)):
        raise InputError(f"policy {name!r} was edited after it was loaded: reload it, or restart Python")


def _class_of(name: str) -> type:
    from longwatch.engine._policies import find_policy

    policy = find_policy(name)
    if not Path(getattr(sys.modules.get(policy.__module__), "__file__", None) or "").is_file():
        raise InputError(f"results record a digest of policy {name!r}, so it must be defined in a file")
    return policy


def _digest(policy: type) -> str:
    sources: dict[Path, bytes] = {}
    for base in policy.__mro__:
        file = getattr(sys.modules.get(base.__module__), "__file__", None)
        if file and base.__module__.partition(".")[0] not in ("longwatch", *sys.stdlib_module_names):
            path = Path(file)
            root = path.parents[base.__module__.count(".") + (path.stem == "__init__")]
            _gather(path, root, sources)
    return hashlib.sha256(b"\0".join(sorted(sources.values()))).hexdigest()[:16]


_first_digest = functools.cache(_digest)


def _gather(path: Path, root: Path, sources: dict[Path, bytes]) -> None:
    """Adds a module, and the user's other modules that it imports. Comments and layout don't count."""
    if path in sources:
        return
    sources[path] = path.read_bytes()
    try:
        tree = ast.parse(sources[path])
    except (SyntaxError, ValueError):  # compiled, or in the middle of an edit
        return
    sources[path] = ast.unparse(tree).encode()
    package = path.parent.relative_to(root).parts
    is_installed = str(root) in (*site.getsitepackages(), site.getusersitepackages())
    for name in _imported(tree, ".".join(package)):
        parts = tuple(name.split("."))
        if parts[0] == "longwatch" or (is_installed and parts[:1] != package[:1]):
            continue
        for depth in range(1, len(parts) + 1):
            place = root.joinpath(*parts[:depth])
            for file in filter(Path.is_file, (place / "__init__.py", place.with_suffix(".py"))):
                _gather(file, root, sources)


def _imported(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (module if each.name == "*" else f"{module}.{each.name}" for each in node.names)
