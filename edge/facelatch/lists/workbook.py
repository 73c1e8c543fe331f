"""Reads Excel's .xlsx files as rows of text."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import openpyxl

from facelatch.errors import FacelatchError

_MOST_UNPACKED = 40 * 2**20
_MOST_CELLS = 5_000_000


def read_workbook(data: bytes) -> tuple[list[list[str]], list[str]]:
    """The rows of the first visible sheet, and the names of the other sheets."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MOST_UNPACKED:
                raise FacelatchError(f"The workbook holds over {_MOST_UNPACKED >> 20} MB; split it")
        # openpyxl warns of styles and extensions that it drops, which hold no cells.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(io.BytesIO(data), True, data_only=True)) as book,
        ):
            sheet = next(sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            return list(_rows(sheet)), [name for name in book.sheetnames if name != sheet.title]
    except FacelatchError:
        raise
    except Exception as error:  # A damaged file can fail anywhere in the zip and XML libraries.
        raise FacelatchError("The file is not a whole .xlsx workbook; save it as CSV") from error


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state a smaller size than they write.
    cells = 0
    for row in sheet.iter_rows():
        cells += max(len(row), 10)
        if cells > _MOST_CELLS:
            raise FacelatchError("The sheet has too many cells; copy the list to a new one")
        yield ["" if cell.value is None else _text(cell) for cell in row]


def _text(cell: Any) -> str:
    text = str(cell.value).strip()
    if text and cell.font.strike:  # How a list that is kept by hand marks a leaver or a lost card.
        raise FacelatchError(f"Row {cell.row} has text that is struck through; delete that text")
    if cell.data_type == "n" and re.fullmatch("0+", cell.number_format):
        return text.zfill(len(cell.number_format))  # A PIN that is shown with a leading zero.
    return text
