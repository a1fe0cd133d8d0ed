"""What people type, and what is stored for it."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from src.commands import COMMANDS, command_in
from src.core.people import Place
from src.store.preferences import Preferences, load_preferences
from tests.stack.drawing import picture


def stored(ai):
    return load_preferences(ai.table, ai.place)


@pytest.mark.parametrize("language", ["en", "ko"])
def test_help_lists_every_command_and_each_answers_bare(ai, language):
    ai.language, ai.place = language, Place("C01", "U01", direct=False)
    assert ai("") == ai("  HELP ")
    for name in COMMANDS:
        assert f"/ai {name}" in ai("")
        assert ai(f"help {name}").startswith(f"/ai {name}")
        assert ai(name)


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("hisotry", "/ai history [page]"),
        ("sytem be brief", "/ai system [text|clear]"),
        ("reset the counter in this code", "/ai reset"),
        ("agent maybe", "/ai agent [on|off]"),
        ("set temprature 1", "The nearest is temperature"),
        ("add system hello", "/ai add user|assistant <text>"),
        ("ref move 1", "/ai ref list|add"),
        ("tasks cancel", "/ai tasks [page|cancel <id>"),
        ("chat", "/ai chat <question>"),
    ],
)
def test_a_mistake_gets_the_nearest_command_and_its_usage(ai, typed, shown):
    assert shown in ai(typed)
    assert stored(ai) == Preferences()


@pytest.mark.parametrize(
    ("typed", "key", "value"),
    [
        ("set temperature=0", "temperature", 0),
        ("  SET   Temperature  =  0.5 ", "temperature", 0.5),
        ("set\u00a0top-p\u3000“0.9”", "top_p", 0.9),
        ("set max_tokens 8,000", "max_tokens", 8000),
        ("set language English", "language", "en"),
        ("set thinking ON", "thinking", True),
        ("set model large-v1:0", "model", "bedrock:Large-v1:0"),
        ("set model=OpenAI:small", "model", "openai:small"),
        ("set size 1024 X 1536", "image_size", "1024x1536"),
        ("set image_size=16:9", "image_size", "16:9"),
        ("set steps 28", "image_steps", 28),
        ("set prefix “Oil paint, {a=b}”", "image_prefix", "Oil paint, {a=b}"),
        ("set negative_prompt Text, logos", "image_negative", "Text, logos"),
        ("system “Be Brief.\n  존댓말로.”", "system", "Be Brief.\n  존댓말로."),
        ('system "A" is not "B"', "system", '"A" is not "B"'),
        ("Agent  OFF", "agent", False),
    ],
)
def test_settings_as_people_type_them(ai, typed, key, value):
    ai(typed)
    assert stored(ai) == Preferences(**{key: value})


@pytest.mark.parametrize("language", ["en", "ko"])
def test_a_bad_value_is_refused_and_the_old_one_stays(ai, language):
    ai.language = language
    ai("set temperature 1")
    bad = "temperature nan,temperature 2.1,top_p -1,max_tokens 255,max_tokens 1e9,language fr"
    for typed in [*bad.split(","), "thinking 2", "model gpt-9", "size 0x5", "steps 51"]:
        assert ("Not saved" if language == "en" else "저장하지 않았습니다") in ai(f"set {typed}")
    assert "2,000" in ai("set prefix " + "x" * 2001)
    assert "8,000" in ai("system " + "x" * 8001)
    assert stored(ai) == Preferences(temperature=1)


def test_showing_and_clearing(ai):
    for typed in ("system Be brief", "set top_p 0.5", "set thinking on", "set steps 9"):
        ai(typed)
    assert ai("set top_p").endswith("top_p = 0.5")
    assert "model = openai:small (default)" in ai("set")
    assert ai("system").endswith("Be brief")
    ai("set top_p clear")
    assert stored(ai) == Preferences(system="Be brief", thinking=True, image_steps=9)
    ai("set clear")
    assert stored(ai) == Preferences(system="Be brief")
    ai("system CLEAR")
    assert stored(ai) == Preferences()


def test_references(ai, tmp_path):
    def attach(name, data=None):
        ai.attached = [tmp_path / name]
        ai.attached[0].write_bytes(data or picture())

    assert "Attach the picture" in ai("ref add")
    attach("notes.png", b"only text")
    assert "not a readable picture" in ai("ref add")
    attach("a.png")
    for typed in ("fidelity=2", "type=hat", "colour=red", "style 7"):
        assert "from 0 to 1" in ai(f"ref add {typed}")
    assert "1. a.png (character&style, fidelity=1, strength=1)" in ai("ref add")
    assert "1. Cat's hat (style, fidelity=0.5, strength=0.2)" in ai(
        "ref add Style .5 0.2 Cat's hat"
    )
    attach("b.png")
    assert "2. 파란 배경 (character, fidelity=1, strength=0.7)" in ai(
        "ref add label=“파란 배경” Strength = 0.7 type=character"
    )
    attach("c.png")
    ai("ref add")
    attach("d.png")
    assert "room for 3" in ai("ref add")
    assert "Give a number" in ai("ref remove 4")
    ai("ref remove cat's HAT")
    ai("ref remove 2")
    assert [each.label for each in stored(ai).references] == ["파란 배경"]
    assert "no reference pictures" in ai("ref clear")


def test_a_path_is_no_command():
    assert [command_in(text) for text in ("/ai Set x", "/reset", "/ai")] == ["Set x", "reset", ""]
    assert command_in("/etc/hosts is what?") is command_in("reset") is None
    assert command_in("/tmp is full") is command_in("/var") is command_in("/user가 뭐야") is None
    assert [command_in(text) for text in ("/rest", "/ai tmp is full")] == ["rest", "tmp is full"]


_WORDS = "set clear add remove cancel user model size prefix label= = ² 1 -1 “ ' {0} \\".split()  # noqa: SIM905


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(st.sampled_from(list(COMMANDS)), st.lists(st.sampled_from(_WORDS) | st.text(max_size=4)))
def test_anything_typed_gets_an_answer(ai, name, rest):
    ai.admin = name != "models"
    assert ai(" ".join([name, *rest]))
