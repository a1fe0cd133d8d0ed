import pytest

from src.core.links import KnownLinks


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("See https://a.example/x.", "https://a.example/x"),
        ("(https://a.example/x)", "https://a.example/x"),
        ("[guide](https://a.example/x?y=1), then", "https://a.example/x?y=1"),
        ("https://a.example/wiki/Go_(game).", "https://a.example/wiki/Go_(game)"),
        ("https://a.example/x를 읽어 줘", "https://a.example/x"),
        ("https://a.example/서울", "https://a.example/%EC%84%9C%EC%9A%B8"),
        ("read example.com/x please", "https://example.com/x"),
        ("[a](https://a.example/x)[b](https://b.example/y)", "https://b.example/y"),
        ("https://a.example/?g=(time:(from:now)) please", "https://a.example/?g=(time:(from:now))"),
        ("https://a.example/참고하세요", "https://a.example/"),
        ("주소는Example.com/x입니다", "https://example.com/x"),
        ("https://a.example/x#part", "https://A.example/x"),
    ],
)
def test_an_address_that_somebody_wrote_is_known(text, url):
    links = KnownLinks()
    links.add(text)
    assert url in links
    later = KnownLinks()
    later.inherit(links.added())
    assert url in later and not later.added()


@pytest.mark.parametrize(
    "tail", ["/x?s=1", "/x#s", "/x/s", "/%78", "/x//", "/X", ".evil.example/x"]
)
def test_no_variation_can_carry_data(tail):
    assert f"https://a.example{tail}" not in KnownLinks(["https://a.example/x"])


def test_the_host_of_a_mail_address_is_no_link():
    links = KnownLinks()
    links.add("kim@team.a.example")
    assert links.added() == []


@pytest.mark.parametrize("unit", ["가", "a가", ".", "a.", "(", "http://a)", "a-"])
def test_a_very_long_address_is_read(unit):
    """At this size, a pattern that is not linear would not finish."""
    url = "https://a.example/" + unit * (300_000 // len(unit)) + "x"
    links = KnownLinks()
    links.add(url)
    assert url in links
