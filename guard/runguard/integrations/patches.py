"""Changes to a library that can be taken back."""

from collections.abc import Callable
from typing import Any

Wrapper = Callable[[Any, Any, tuple[Any, ...], dict[str, Any]], Any]
"""Takes `wrapped, instance, args, kwargs`, as in wrapt."""


class TooOld(ImportError):
    """A library lacks something that its integration needs."""


class Patches:
    def __init__(self) -> None:
        self.active = True
        self._made: list[tuple[Any, str, Any, Any]] = []
        self.on_undo: list[Callable[[], object]] = []

    def wrap(self, owner: Any, name: str, wrapper: Wrapper) -> None:
        """Wrap a function of a module, or a method of the class that defines it."""
        from wrapt import FunctionWrapper

        original = vars(owner)[name]
        patched: Any = FunctionWrapper(original, wrapper, enabled=lambda: self.active)
        setattr(owner, name, patched)
        self._made.append((owner, name, original, patched))

    def undo(self) -> None:
        """A wrapper that somebody has wrapped in turn, or holds on to, stays where it is and does nothing."""
        self.active = False
        while self.on_undo:
            self.on_undo.pop()()
        while self._made:
            owner, name, original, patched = self._made.pop()
            if vars(owner).get(name) is patched:
                setattr(owner, name, original)
