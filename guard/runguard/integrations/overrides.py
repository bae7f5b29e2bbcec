"""One table of method wrappers serves both forms: a subclass for one object, or a patch for all of its class."""

from collections.abc import Callable
from typing import Any, TypeVar

from runguard.integrations.patches import Patches, Wrapper

T = TypeVar("T")
MARK = "__runguard_overridden__"


class Overrides:
    def __init__(self, **wrappers: Wrapper) -> None:
        self._wrappers = wrappers
        self._subclasses: dict[type, type] = {}

    def apply(self, instance: T) -> T:
        """Make this one object an instance of a subclass that overrides the methods."""
        base = type(instance)
        if not hasattr(base, MARK):
            if base not in self._subclasses:
                methods = {name: _method(base, name, wrapper) for name, wrapper in self._wrappers.items()}
                namespace = {"__module__": base.__module__, MARK: True, **methods}
                self._subclasses[base] = type(base)(base.__name__, (base,), namespace)  # type: ignore[misc]
            object.__setattr__(instance, "__class__", self._subclasses[base])
        return instance

    def hook(self, patches: Patches, owner: type) -> None:
        for name, wrapper in self._wrappers.items():
            patches.wrap(owner, name, unless_overridden(wrapper))


def unless_overridden(wrapper: Wrapper) -> Wrapper:
    def patch(wrapped: Any, instance: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if hasattr(type(instance), MARK):
            return wrapped(*args, **kwargs)
        return wrapper(wrapped, instance, args, kwargs)

    return patch


def _method(base: type, name: str, wrapper: Wrapper) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        return wrapper(getattr(base, name).__get__(self), self, args, kwargs)

    method.__name__ = name
    return method
