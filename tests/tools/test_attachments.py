import unicodedata

import pytest

from src.core.files import Attachment, FileError
from src.tools.attachments import is_picture, pick

OLD, NEW = Attachment("F1", "image.png"), Attachment("F2", "image.png")
FROM_A_MAC = Attachment("F3", unicodedata.normalize("NFD", "회의록.PDF"))
LISTED = [OLD, NEW, FROM_A_MAC]


def test_case_and_decomposed_hangul_do_not_matter():
    assert pick(LISTED, [" 회의록.pdf"]) == pick(LISTED, ["회의록"]) == [FROM_A_MAC]


def test_a_shared_name_means_the_newer_file_and_an_id_reaches_the_older():
    assert pick(LISTED, ["image.png", "f1", "F2"]) == [NEW, OLD]


@pytest.mark.parametrize("name", ["other.png", "/etc/hostname", "https://example.com/image.png"])
def test_anything_else_is_refused_with_what_there_is(name):
    with pytest.raises(FileError, match=r"image.png \(id F2\), image.png \(id F1\)"):
        pick(LISTED, [name])


def test_a_photo_without_a_type_is_a_picture_and_svg_is_a_document():
    assert is_picture(Attachment("F1", "IMG_1.HEIC", "application/octet-stream"))
    assert not is_picture(Attachment("F2", "logo.svg", "image/svg+xml"))
