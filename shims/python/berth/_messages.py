"""Checks a caller's arguments, and turns them into parts of messages."""

import contextlib
from collections.abc import Iterator, Mapping

from berth._errors import invalid
from berth._wire import si_pb2 as si


@contextlib.contextmanager
def describing(kind: str, name: str) -> Iterator[None]:
    """Says whose argument it was, if one has the wrong type or cannot be encoded."""
    # In a release, an empty key would mean all of the application's.
    if not isinstance(name, str) or not name:
        raise invalid(f"the {kind} {name!r} needs a name that is a string, and not empty")
    try:
        yield
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise invalid(f"the {kind} {name!r} has a bad argument: {error}") from None


def resource(amounts: Mapping[str, int]) -> si.Resource:
    result = si.Resource()
    for name, amount in amounts.items():
        if not isinstance(amount, int) or not 0 <= amount < 1 << 63:
            raise ValueError(f"{name} is {amount!r}, and must be an integer from 0 to 2**63 - 1")
        result.resources[name].value = amount
    return result
