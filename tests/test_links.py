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
        ("https://a.example/x#part", "https://A.example/x"),
    ],
)
def test_an_address_that_somebody_wrote_is_known(text, url):
    links = KnownLinks()
    links.add(text)
    assert url in links
    assert url in KnownLinks(links.newest(100))


@pytest.mark.parametrize(
    "tail", ["/x?s=1", "/x#s", "/x/s", "/%78", "/x//", "/X", ".evil.example/x"]
)
def test_no_variation_can_carry_data(tail):
    assert f"https://a.example{tail}" not in KnownLinks(["https://a.example/x"])
