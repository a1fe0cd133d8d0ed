import base64
import email

import pytest

from src.documents import bundle
from src.documents.paging import Limits, excerpt
from tests.stack import samples
from tests.stack.drawing import picture


def read(data, name="a.zip", start=""):
    return excerpt(name, data, start, Limits(50_000, 500, 5))


def test_a_zip_is_read_file_by_file_and_a_bad_one_costs_only_itself():
    files = {"계약/a.pdf": samples.pdf(["one", "two"]), "bad.docx": b"PK\3\4", "b.csv": "n\n007"}
    data = samples.archive(files | {"c.png": picture(), "__MACOSX/._a": b"\0"})
    reading = read(data)
    assert reading.text.startswith(
        "[a.zip: zip archive, 5 parts: 1 계약/a.pdf, 3 bad.docx, 4 b.csv"
    )
    for part in ("a.pdf, page 2 ---\ntwo", "bad.docx ---\n[Not read: it is damaged", "2 | 007"):
        assert part in reading.text
    assert len(reading.images) == 1
    assert "two" not in read(data, start="4").text


def test_names_as_korean_windows_writes_them():
    data = samples.archive({"????.txt": "a"}).replace(b"????", "견적".encode("cp949"))
    assert "견적.txt" in read(data).text


def test_the_limits_hold_across_nested_archives():
    inner = samples.archive({f"{n}.txt": "word" for n in range(120)})
    text = read(samples.archive({"a.zip": inner, "b.zip": inner})).text
    assert text.count("\nword") == bundle.MAX_FILES - 2 and "past the limit of 200 files" in text
    for _ in range(bundle.MAX_DEPTH):
        inner = samples.archive({"deeper.zip": inner})
    assert "nested more than 3 deep" in read(inner).text


def test_a_file_that_unpacks_past_the_limit_is_left_packed():
    data = bytearray(samples.archive({"a.txt": "small", "b.txt": "large"}))
    size = data.rindex(b"PK\1\2") + 24
    data[size : size + 4] = (bundle.MAX_BYTES + 1).to_bytes(4, "little")
    text = read(bytes(data)).text
    assert "small" in text and "past the limit" in text


def test_a_mail_with_its_attachments():
    data = samples.eml("금액은 900만원입니다.", {"견적서.xlsx": samples.xlsx([["합판", 3]])})
    text = read(data, "a.eml").text
    assert "From: sales@example.com" in text and "Subject: 견적\n\n금액은 900만원입니다." in text
    assert "견적서.xlsx (workbook)" in text and text.endswith("1 | 합판 | 3")


def test_a_forwarded_mail_and_the_fuller_of_two_bodies():
    inner = samples.eml("10 20", html="<p><s>10</s> 20</p>")
    outer = email.message.EmailMessage()
    outer.set_content("See below.")
    outer.add_attachment(email.message_from_bytes(inner, policy=email.policy.default))
    text = read(outer.as_bytes(), "a.eml").text
    assert "See below." in text and text.endswith("~~10~~ 20") and "10 20" not in text


@pytest.mark.parametrize("charset", ["ks_c_5601-1987", "euc-kr", "unknown", "us-ascii"])
def test_korean_mail_under_whichever_label(charset):
    body = base64.b64encode("커피숖에서 회의합니다".encode("cp949")).decode()
    mail = (
        f"Content-Type: text/plain; charset={charset}\nContent-Transfer-Encoding: base64\n\n{body}"
    )
    assert read(mail.encode(), "a.eml").text.endswith("커피숖에서 회의합니다")


def test_outlook():
    text = read(samples.msg("견적", "첨부를 보세요.", ("a.txt", b"nine")), "a.msg").text
    assert "Subject: 견적\n\n첨부를 보세요." in text and text.endswith("a.txt (text) ---\nnine")


def test_an_outlook_item_inside_another():
    text = read(samples.msg("견적", "1,200만원", ("a.txt", b"nine"), inside="FW"), "a.msg").text
    assert "Subject: FW\n" in text and "Subject: 견적\n\n1,200만원" in text
    assert text.endswith("견적/a.txt (text) ---\nnine")


def test_a_space_after_the_transfer_encoding():
    mail = b"Subject: a\nContent-Transfer-Encoding: base64  \n\naGVyb24=\n"
    assert read(mail, "a.eml").text.endswith("\nheron")
