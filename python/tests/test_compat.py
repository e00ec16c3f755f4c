"""The package keeps each release's names and signatures. See `compat/README.md`.

This is the twin of `compat/src/lib.rs`: the package is described as subjects with facts, and every
subject and fact in a release's frozen list must still be there.
"""

import dataclasses
import inspect
import os
import tomllib
import typing
from collections.abc import Callable, Iterator
from inspect import Parameter
from types import ModuleType

import sgc
from support import ROOT

COMPAT = ROOT / "compat"
# The special methods that give a class a behaviour that a caller can rely on.
PROTOCOLS = {"__call__", "__copy__", "__deepcopy__", "__eq__", "__len__", "__reduce__"}

# Subjects, each with its facts.
Entries = Iterator[tuple[str, set[str]]]


def describe_module(module: ModuleType) -> Entries:
    for name in module.__all__:
        subject, value = f"{module.__name__}.{name}", getattr(module, name)
        if typing.is_typeddict(value):
            yield from describe_keys(subject, value)
        elif inspect.isclass(value):
            yield from describe_class(subject, value)
        else:
            yield from describe_function(subject, value, "function")


def describe_keys(subject: str, typed_dict: type) -> Entries:
    for key, annotation in typing.get_type_hints(typed_dict).items():
        facts = literal_values(annotation)
        if key in typed_dict.__optional_keys__:
            facts.add("optional")
        yield f"{subject}[{key!r}]", facts


def describe_class(subject: str, cls: type) -> Entries:
    yield subject, {f"subclass of {public_name(base)}" for base in cls.__mro__[1:-1]}

    own_members = {}
    for base in reversed(cls.__mro__):
        if base.__module__.partition(".")[0] == "sgc":
            own_members.update(vars(base))
    if "__init__" in own_members or "__new__" in own_members:
        yield from describe_function(f"{subject}.__init__", cls, "constructor")
    for name, member in own_members.items():
        if name in PROTOCOLS or not name.startswith("_"):
            yield from describe_member(f"{subject}.{name}", member)

    if dataclasses.is_dataclass(cls):
        for name, annotation in typing.get_type_hints(cls).items():
            yield f"{subject}.{name}", {"attribute", *literal_values(annotation)}
    if issubclass(cls, BaseException):
        for name in vars(cls("text")):
            yield f"{subject}.{name}", {"attribute"}


def describe_member(subject: str, member: object) -> Entries:
    if isinstance(member, staticmethod):
        yield from describe_function(subject, member.__func__, "static method")
    elif callable(member):
        yield from describe_function(subject, member, "method")
    else:
        # To a caller who reads it, a property is an attribute.
        yield subject, {"attribute"}


def describe_function(subject: str, function: Callable[..., object], kind: str) -> Entries:
    parameters = list(inspect.signature(function).parameters.values())
    if kind == "method":
        del parameters[0]
    # The number is a fact, so that a new parameter must have a default.
    required = sum(map(is_required, parameters))
    yield subject, {kind, f"{required} required"}

    for position, parameter in enumerate(parameters, start=1):
        facts = set()
        if parameter.kind in (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD):
            facts.add(f"position {position}")
        if parameter.kind in (Parameter.KEYWORD_ONLY, Parameter.POSITIONAL_OR_KEYWORD):
            facts.add("keyword")
        if parameter.default is not Parameter.empty:
            facts.add(f"default {parameter.default!r}")
        yield f"{subject}({parameter_name(parameter, position)})", facts


def is_required(parameter: Parameter) -> bool:
    is_variadic = parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    return parameter.default is Parameter.empty and not is_variadic


def parameter_name(parameter: Parameter, position: int) -> str:
    """The name of a parameter, or a stand-in if callers never write that name."""
    match parameter.kind:
        case Parameter.VAR_POSITIONAL:
            return "*"
        case Parameter.VAR_KEYWORD:
            return "**"
        case Parameter.POSITIONAL_ONLY:
            return f"argument {position}"
    return parameter.name


def literal_values(annotation: object) -> set[str]:
    if typing.get_origin(annotation) is not typing.Literal:
        return set()
    return {f"value {value!r}" for value in typing.get_args(annotation)}


def public_name(cls: type) -> str:
    """A class's package and name, without the private modules between them."""
    return f"{cls.__module__.partition('.')[0]}.{cls.__name__}"


def describe_package() -> Entries:
    yield from describe_module(sgc)
    yield from describe_module(sgc.transformers)
    yield "sgc.__version__", {type(sgc.__version__).__name__}
    for key, value in sgc.Cache().stats().items():
        yield f"sgc.Cache.stats()[{key!r}]", {type(value).__name__}

    pyproject = (ROOT / "python" / "pyproject.toml").read_text(encoding="utf-8")
    project = tomllib.loads(pyproject)["project"]
    for extra in project["optional-dependencies"]:
        yield f"extra {extra}", set()
    for group, entry_points in project["entry-points"].items():
        yield f"entry points {group}", set(entry_points)


def losses_since(frozen: str, inventory: dict[str, set[str]]) -> Iterator[str]:
    """A sentence for each subject or fact of a frozen list that the inventory lacks."""
    for line in frozen.splitlines():
        subject, _, frozen_facts = line.partition(": ")
        if subject not in inventory:
            yield f"`{subject}` is gone"
            continue
        for fact in filter(None, frozen_facts.split("; ")):
            if fact not in inventory[subject]:
                yield f"`{subject}` has lost `{fact}`, and has {sorted(inventory[subject])}"


def record(release: str, inventory: dict[str, set[str]]) -> None:
    """Writes a release's list, which must not exist yet."""
    folder = COMPAT / f"release-{release}"
    folder.mkdir(exist_ok=True)
    with (folder / "python.txt").open("x", encoding="utf-8", newline="\n") as file:
        for subject, facts in sorted(inventory.items()):
            print(f"{subject}: {'; '.join(sorted(facts))}" if facts else subject, file=file)


def test_compat_of_the_package() -> None:
    inventory = dict(describe_package())
    if release := os.environ.get("SGC_RECORD_RELEASE"):
        record(release, inventory)

    lists = sorted(COMPAT.glob("release-*/python.txt"))
    assert lists
    losses = [
        f"{path.parent.name}: {loss}"
        for path in lists
        for loss in losses_since(path.read_text(encoding="utf-8"), inventory)
    ]
    assert not losses, "\n".join(["this build breaks a promise; see compat/README.md", *losses])
