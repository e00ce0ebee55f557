"""Reading small tables in tests."""

import io

import openpyxl

from sparse_missing import read_table


def read(content, **options):
    return read_table(
        content.encode() if isinstance(content, str) else content, quiet=True, **options
    )


def said(frame):
    return "\n".join(frame.attrs["notes"])


def cells(series):
    return series.astype(object).where(series.notna(), None).tolist()


def workbook(rows, change=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if change:
        change(book)
    book.save(file := io.BytesIO())
    return file.getvalue()
