"""From a policy's name to its class."""

import inspect
import pkgutil

from longwatch.engine._base import POLICIES, InputError
from longwatch.engine._memory import Policy


def find_policy(name: str) -> type[Policy]:
    """This runs the named module, so the name must never come from a request or a stored file."""
    try:
        policy = pkgutil.resolve_name(POLICIES.get(name, name))
    except Exception as error:  # whatever the user's module raises
        raise InputError(f"policy {name!r} could not be loaded: {type(error).__name__}: {error}") from error
    if not (isinstance(policy, type) and issubclass(policy, Policy)) or inspect.isabstract(policy):
        raise InputError(f"policy {name!r} must be a subclass of longwatch.engine.Policy that defines select")
    return policy
