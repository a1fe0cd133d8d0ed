"""Keeps one thread from using a package that another is still importing.

`import` waits for the other thread, but the SDKs also look into `sys.modules` for packages that
they do not need themselves, and crash on a half-loaded one. Importing those up front would slow
every cold start, so a look at something that is not there yet waits instead.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

LOOKED_INTO = frozenset({"httpx", "mcp", "numpy", "requests"})


class _HalfLoaded(ModuleType):
    def __getattr__(self, name: str) -> object:
        if self.__name__ in sys.modules:
            importlib.import_module(self.__name__)  # waits, unless this thread is importing it
        return ModuleType.__getattribute__(self, name)


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        module.__class__ = ModuleType

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _HalfLoaded(spec.name)


class _Finder:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name in LOOKED_INTO else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


def guard_imports() -> None:
    sys.meta_path.insert(0, _Finder())
