"""What Billow needs to know of each of Arrow's types."""

import enum
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import types


class Layout(enum.IntEnum):
    """As in billow/parquet.hpp."""

    STRUCTURE = 0
    LIST = 1
    NULL = 2
    FIXED_WIDTH = 3
    DECIMAL = 4
    TEXT = 5
    DICTIONARY = 6


_LARGE_TEXT = {pa.string(): pa.large_string(), pa.binary(): pa.large_binary()}
_TEXT_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
# A type's number is far quicker to compare than the type, and a wide table has many.
_TEXT_IDS = {type.id for type in (*_LARGE_TEXT, *_LARGE_TEXT.values(), *_TEXT_VIEWS)}


def storage_of(type: Any) -> Any:
    """The functions below take this, and no extension type."""
    return getattr(type, "storage_type", type)


def layout_of(type: Any) -> Layout:
    if types.is_struct(type):
        return Layout.STRUCTURE
    if types.is_dictionary(type):
        return Layout.DICTIONARY
    if types.is_nested(type):
        return Layout.LIST
    if types.is_null(type):
        return Layout.NULL
    if types.is_decimal(type):
        return Layout.DECIMAL
    return Layout.TEXT if type.id in _TEXT_IDS else Layout.FIXED_WIDTH


def is_list_view(type: Any) -> bool:
    return isinstance(type, pa.ListViewType | pa.LargeListViewType)


def has_views(type: Any) -> bool:
    return is_list_view(type) or types.is_string_view(type) or types.is_binary_view(type)


def width_of(type: Any) -> int:
    """The bytes of each value, index or offset; zero for booleans."""
    if layout_of(type) in (Layout.FIXED_WIDTH, Layout.DECIMAL, Layout.DICTIONARY):
        return int(type.bit_width) // 8
    is_large = isinstance(type, pa.LargeListType | pa.LargeListViewType)
    return 8 if is_large or types.is_large_string(type) or types.is_large_binary(type) else 4


def fields_of(type: Any) -> list[Any]:
    """Its children. A map's one is a struct of the key and the value."""
    return [type.field(number) for number in range(type.num_fields)]


def dtype_of(type: Any) -> np.dtype[Any] | None:
    """That of its values, if they are numbers or booleans."""
    if types.is_boolean(type):
        return np.dtype(bool)
    if types.is_signed_integer(type) or types.is_temporal(type):
        return np.dtype(f"i{width_of(type)}")
    if types.is_unsigned_integer(type):
        return np.dtype(f"u{width_of(type)}")
    return np.dtype(f"f{width_of(type)}") if types.is_floating(type) else None


def with_parts(type: Any, width: int, children: list[Any]) -> Any:
    """The same type with another width of offsets or indices, and other types of children."""
    fields = [
        field.with_type(child) for field, child in zip(fields_of(type), children, strict=False)
    ]
    match layout_of(type):
        case Layout.DICTIONARY if width != width_of(type):
            return pa.dictionary(pa.int32(), type.value_type, type.ordered)
        case Layout.TEXT if width == 8:
            return _LARGE_TEXT.get(type, type)
        case Layout.STRUCTURE if fields != fields_of(type):
            return pa.struct(fields)
        case Layout.LIST if fields != fields_of(type) or width != width_of(type):
            return _list_like(type, width, fields[0])
    return type


def _list_like(type: Any, width: int, element: Any) -> Any:
    if types.is_fixed_size_list(type):
        return pa.list_(element, type.list_size)
    if is_list_view(type):
        return pa.large_list_view(element) if width == 8 else pa.list_view(element)
    if width == 8:
        return pa.large_list(element)  # Arrow has no large map.
    if types.is_map(type):
        return pa.map_(*fields_of(element.type), keys_sorted=type.keys_sorted)
    return pa.list_(element)


def widened(type: Any, layout: Layout, least: int) -> Any:
    """The same type, in which all of one layout have offsets or indices of at least this width."""
    type = storage_of(type)
    width = max(width_of(type), least if layout_of(type) == layout else 0)
    return with_parts(type, width, [widened(one.type, layout, least) for one in fields_of(type)])


def without_views(type: Any) -> Any:
    """For text."""
    return _TEXT_VIEWS.get(type, type)
