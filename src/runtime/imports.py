"""Two changes to how the SDKs are imported: one for threads, and one for the cold start."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

# `import` waits for a thread that is loading the same package. But the SDKs also look into
# `sys.modules` for these, which they do not need themselves, and crash on a half-loaded one.
LOOKED_INTO = frozenset({"httpx", "mcp", "numpy", "requests"})
# These only gather the names of hundreds of typed models, which the SDK's plain `post` never
# uses. Building the models is two thirds of the time that `import openai` takes.
DEFERRED = frozenset({"openai.types", "openai.types.responses"})


class _HalfLoaded(ModuleType):
    def __getattr__(self, name: str) -> object:
        if self.__name__ in sys.modules:
            importlib.import_module(self.__name__)  # waits, unless this thread is importing it
        return ModuleType.__getattribute__(self, name)


class _WaitingLoader(SourceFileLoader):
    """A look at something that is not there yet waits for the import to end."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        module.__class__ = ModuleType

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _HalfLoaded(spec.name)


class _DeferringLoader(SourceFileLoader):
    """A package's `__init__` runs at the first use of a name in it, not for a submodule's sake."""

    def exec_module(self, module: ModuleType) -> None:
        def look_up(name: str) -> object:
            return getattr(importlib.import_module(f"{module.__name__}.__init__"), name)

        vars(module)["__getattr__"] = look_up


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, _: object = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in LOOKED_INTO | DEFERRED else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            loader = _DeferringLoader if name in DEFERRED else _WaitingLoader
            spec.loader = loader(name, spec.loader.path)
        return spec


def adjust_imports() -> None:
    sys.meta_path.insert(0, _Finder())
