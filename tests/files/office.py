"""Workbooks as other programs save them."""

import io
import shutil
import subprocess
import zipfile

import pytest


def converted(content, own_format, wanted, folder):
    """Opened and saved by LibreOffice."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice (soffice) is not installed")
    (path := folder / f"book.{own_format}").write_bytes(content)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", wanted, "--outdir", folder / "saved", path]
    subprocess.run(command, check=True, capture_output=True)
    return (folder / "saved" / f"book.{wanted}").read_bytes()


def strict(content):
    """In the namespaces of Strict Open XML."""
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(out := io.BytesIO(), "w") as target:
        for name in source.namelist():
            part = source.read(name)
            for area in b"spreadsheetml", b"officeDocument":
                part = part.replace(b"schemas.openxmlformats.org/%s/2006" % area, b"purl.oclc.org/ooxml/" + area)
            target.writestr(name, part)
    return out.getvalue()
