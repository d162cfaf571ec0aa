"""A named tuple of arrays as one of spans, so that inner loops count no references."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .lanes import _SpanType


@intrinsic
def spans_of(typing: Any, bundle: Any) -> Any:
    """Each array must be contiguous, with items of 8 bytes. Other members are kept as they are."""
    members = [_SpanType(it.dtype) if isinstance(it, types.Array) else it for it in bundle]
    kind = types.BaseTuple.from_types(members, bundle.instance_class)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [
            context.make_array(it)(context, builder, value).data
            if isinstance(it, types.Array)
            else value
            for it, value in zip(bundle, cgutils.unpack_tuple(builder, arguments[0]), strict=True)
        ]
        return context.make_tuple(builder, kind, values)

    return kind(bundle), emit
