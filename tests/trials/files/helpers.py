import io
import zipfile

import openpyxl
import pytest

from trials.files.options import Options
from trials.files.outcomes import Expected, OutcomeFile
from trials.files.problems import FileError


def opened(content, kind="numeric", columns=None, expected=None, **options):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return OutcomeFile(file, expected or Expected(kind), columns, Options(**options))


def rows(content, *args, **kwargs):
    return list(opened(content, *args, **kwargs))


def values(content, *args, **kwargs):
    return [row.value for row in rows(content, *args, **kwargs)]


def refusal(content, *args, **kwargs):
    with pytest.raises(FileError) as caught:
        rows(content, *args, **kwargs)
    return caught.value


def workbook(*table, change=lambda sheet: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in table:
        book.active.append(row)
    change(book.active)
    book.save(file)
    return file.getvalue()


def edited(content, old, new, part="xl/worksheets/sheet1.xml"):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(file, "w") as copy:
        assert old in source.read(part)
        for name in source.namelist():
            data = source.read(name)
            copy.writestr(name, data.replace(old, new) if name == part else data)
    return file.getvalue()
