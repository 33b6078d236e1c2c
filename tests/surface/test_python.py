import dataclasses
import inspect
import tomllib
import typing

import longwatch.engine
from longwatch.cli._main import main

PROTOCOLS = ("__enter__", "__exit__", "__iter__", "__next__")


def signature(name, function):
    """Adding a parameter with a default, after those that have a place, changes none of these."""
    parameters = inspect.signature(function).parameters.values()
    named = [each for each in parameters if each.name != "self" and each.kind != each.VAR_POSITIONAL]
    yield f"{name} requires ({', '.join(each.name for each in named if each.default is each.empty)})"
    for place, each in enumerate(named):
        default = "" if each.default is each.empty else f"={each.default!r}"
        if each.kind != each.POSITIONAL_ONLY:
            yield f"{name} takes {each.name}{default}"
        if each.kind != each.KEYWORD_ONLY:
            yield f"{name} takes in place {place} {each.name}"


def data_fields(name, kind):
    return (f"{name} has {field.name}" for field in dataclasses.fields(kind))


def members(name, kind):
    if issubclass(kind, Exception):
        yield from (f"{name} is a {base.__name__}" for base in kind.__mro__[1:-2])
    elif dataclasses.is_dataclass(kind):
        yield from data_fields(name, kind)
        yield from signature(name, kind)
    else:
        yield from (f"{name} supports {member}" for member in PROTOCOLS if hasattr(kind, member))
        for member, value in inspect.getmembers(kind):
            if member.startswith("_"):
                continue
            if inspect.isfunction(value):
                yield from signature(f"{name}.{member}", value)
            else:
                yield f"{name} has {member}"


def test_names_and_signatures_stay(assert_kept):
    facts = [*signature("Engine", longwatch.engine.Engine), *signature("main", main)]
    for name in longwatch.engine.__all__:
        if inspect.isclass(kind := getattr(longwatch.engine, name)):
            facts += members(name, kind)
    assert_kept("python", facts)


def test_an_engines_attributes_stay(assert_kept, tiny_model, tiny_index):
    with longwatch.engine.Engine(tiny_model, device="cpu", fps=2) as engine:
        assert (engine.fps, engine.device, engine.config.model) == (2, "cpu", tiny_model)
        stats = engine.stats()
        gpu = typing.get_args(typing.get_type_hints(type(stats))["gpus"])[0]
        facts = [*data_fields("config", engine.config), *data_fields("stats()", stats)]
        facts += data_fields("stats().gpus[]", gpu)
        facts += [f"stats().stage_seconds has {stage}" for stage in stats.stage_seconds]
    assert_kept("engine", facts)


def test_installed_scripts_find_their_entry_point(pytestconfig):
    project = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())["project"]
    assert project["scripts"]["longwatch"] == "longwatch.cli._main:main"
    assert main(["--help"]) == 0
