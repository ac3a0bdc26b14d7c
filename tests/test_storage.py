import errno

import pytest

from evallearn import InputError
from evallearn.storage import atomic_path, read_document, read_text


def test_a_failed_write_keeps_the_old_file_and_names_it(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("old")
    with pytest.raises(OSError, match=r"model\.json'$"), atomic_path(path) as partial:
        partial.write_text("half")
        raise OSError(errno.ENOSPC, "some library's wording")
    assert [(x.name, x.read_text()) for x in tmp_path.iterdir()] == [("model.json", "old")]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "latin-1"]
)
def test_text_is_read_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "text").write_bytes("Réti".encode(encoding))
    assert read_text(tmp_path / "text") == "Réti"


@pytest.mark.parametrize(
    "text",
    ["", "[]", "[" * 100_000, "9" * 5000, '{"format": "evallearn-run", "version": true}'],
    ids=["empty", "a list", "deep", "a huge number", "no version"],
)
def test_a_damaged_document_is_bad_input(tmp_path, text):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(InputError, match=r"run\.json is"):
        read_document(tmp_path / "run.json", "run", 1)


def test_text_may_mix_utf_8_with_windows_1252(tmp_path):
    line = "Šulskis ½–½\n"
    (tmp_path / "text").write_bytes(line.encode() + line.encode("cp1252"))
    assert read_text(tmp_path / "text") == 2 * line
