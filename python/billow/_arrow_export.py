"""Hands columns to other libraries: as pyarrow's arrays, and through Arrow's device interface."""

from typing import Any

import numpy as np
import pyarrow as pa

from billow import _native
from billow._arrow_types import Layout, has_views, layout_of, storage_of
from billow._buffer import DeviceArray, DeviceBuffer
from billow._table import Column

_VIEW_BUFFER_STEP = 1 << 30  # As in billow/parquet.hpp.


def _bytes_of(array: DeviceArray | Column | None) -> DeviceBuffer:
    if isinstance(array, Column):
        return _bytes_of(array.values)
    assert array is not None
    return array.data


def _buffers_of(column: Column) -> list[DeviceBuffer | None]:
    """In Arrow's order. For views of text, the last stands for all of `_view_buffers`."""
    type = storage_of(column.type)
    arrays: list[DeviceArray | Column | None]
    match layout_of(type):
        case Layout.NULL:
            return []
        case Layout.STRUCTURE:
            arrays = []
        case Layout.LIST:
            arrays = [column.offsets, column.views]
        case Layout.TEXT:
            arrays = [column.views if has_views(type) else column.offsets, column.values]
        case _:
            arrays = [column.values]
    return [column.validity, *(_bytes_of(array) for array in arrays if array is not None)]


def _children_of(column: Column) -> list[Column]:
    if column.dictionary is None and isinstance(column.values, Column):
        return [column.values]
    return list((column.fields or {}).values())


def _has_text_views(column: Column) -> bool:
    return column.views is not None and isinstance(column.values, DeviceArray)


def _view_buffers(text: Any) -> list[Any]:
    return [text[start:] for start in range(0, len(text), _VIEW_BUFFER_STEP)]


def to_pyarrow(column: Column) -> Any:
    if column._on_host is not None:
        return column._on_host
    type = storage_of(column.type)
    buffers = [None if one is None else pa.py_buffer(one.numpy()) for one in _buffers_of(column)]
    if _has_text_views(column):
        buffers += _view_buffers(buffers.pop())
    length, nulls = len(column), column.null_count
    if column.dictionary is not None:
        dictionary = to_pyarrow(column.dictionary)
        array = pa.DictionaryArray.from_buffers(type, length, buffers, dictionary, nulls)
    else:
        children = [to_pyarrow(child) for child in _children_of(column)]
        array = pa.Array.from_buffers(type, length, buffers or [None], nulls, children=children)
    return array if type is column.type else column.type.wrap_array(array)


def _exported(column: Column, device: _native.Device) -> "_native.ExportedArray":
    buffers = _buffers_of(column)
    if _has_text_views(column):
        texts = _view_buffers(buffers.pop())
        sizes = np.array([len(text) for text in texts], np.int64)
        buffers += [*texts, DeviceBuffer(_native.upload(device, sizes.data))]
    return (
        len(column),
        column.null_count,
        [None if one is None else one._native for one in buffers],
        [_exported(child, device) for child in _children_of(column)],
        [] if column.dictionary is None else [_exported(column.dictionary, device)],
    )


def device_capsule(column: Column, options: dict[str, Any]) -> Any:
    """The interface keeps keywords for its later versions, and has those refused."""
    if unknown := [name for name, value in options.items() if value is not None]:
        raise NotImplementedError(f"Billow does not take the keywords {unknown}")
    if column._device is None:
        return to_pyarrow(column).__arrow_c_device_array__()[1]
    return _native.export_arrow_array(column._device, _exported(column, column._device))
