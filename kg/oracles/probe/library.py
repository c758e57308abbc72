"""Copies of the standard modules that the tracer calls during a test, which the test's mocks do not reach."""

from __future__ import annotations

import genericpath
import os
import shutil
from types import FunctionType, ModuleType, SimpleNamespace
from typing import TYPE_CHECKING

__all__ = ["os", "shutil"]


def _copies(*modules: ModuleType) -> list[SimpleNamespace]:
    """Their functions call only each other's copies."""
    copies = {module.__name__: SimpleNamespace(**vars(module)) for module in modules}
    for names in map(vars, copies.values()):
        for name, value in list(names.items()):
            if isinstance(value, ModuleType):
                names[name] = copies.get(value.__name__, value)
            elif isinstance(value, FunctionType) and (home := copies.get(value.__globals__["__name__"])):
                names[name] = FunctionType(
                    value.__code__, vars(home), name, value.__defaults__, value.__closure__
                )
                names[name].__kwdefaults__ = value.__kwdefaults__
    return list(copies.values())


if not TYPE_CHECKING:
    os, shutil, *_ = _copies(os, shutil, os.path, genericpath)
