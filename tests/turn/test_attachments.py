"""The question's attachments in the first request, through the handler."""

import itertools

import pytest

from tests.scripts import says, uses
from tests.stack import samples
from tests.stack.drawing import picture
from tests.stack.speech import CLIP

_clips = itertools.count()


def clip(world, **extra):
    data = CLIP + b"turn %d" % next(_clips)  # so that no other test's transcript is reused
    return world.slack.add_file("audio.m4a", data, "video/mp4", subtype="slack_audio", **extra)


def test_they_go_with_each_hop_are_fetched_once_and_are_not_remembered(world):
    uses(world, "get_current_time")
    files = [world.slack.add_file("a.pdf", samples.pdf(["OKAPI"]))]
    files.append(world.slack.add_file("b.png", picture()))
    first = world.ask("Which word?", files=files)
    assert [("OKAPI" in p.text, len(p.images)) for p in world.models.prompts] == [(True, 1)] * 2
    assert sum(host == "files.slack.com" for host, _, _ in world.internet.requests) == 2
    world.ask("And now?", thread=first)
    later = world.models.prompts[-1]
    assert "(Attached: a.pdf" in later.text and "OKAPI" not in later.text and not later.images


def test_a_file_cannot_make_the_answer_link_to_a_new_address(world):
    says(world, "See [this](https://example.com/in-the-file) and [that](https://example.com/new).")
    turn = world.ask(
        "Read", files=[world.slack.add_file("a.txt", "https://example.com/in-the-file")]
    )
    assert "](https://example.com/in-the-file)" in turn.shown
    assert "](https://example.com/new)" not in turn.shown


@pytest.mark.parametrize("channel", ["C01", "D01"])
def test_a_voice_clip_is_the_question_and_is_remembered_until_it_is_deleted(world, channel):
    world.speech.said = "OKAPI 회의는 몇 시야?"
    uses(world, "get_current_time")
    first = world.ask("", channel=channel, files=[clip(world)])
    where = {"thread": first} if channel == "C01" else {"channel": channel}
    assert world.models.prompts[0].last_user.endswith("the request:)\nOKAPI 회의는 몇 시야?")
    world.ask("어디서?", **where)
    assert world.models.prompts[-1].text.count("OKAPI") == len(world.speech.requests) == 1
    world.revise(first)
    world.settle()
    world.ask("뭐라고 했지?", **where)
    assert "OKAPI" not in world.models.prompts[-1].text


@pytest.mark.parametrize("how", ["forwarded", "shared again"])
def test_somebody_elses_clip_is_content(world, how):
    file = clip(world, user="U02")
    where = {"files": [file]} if how == "shared again" else {"attachments": [{"files": [file]}]}
    world.ask("What do they want?", **where)
    asked = world.models.prompts[0].last_user
    assert f"{world.speech.said}\n</quoted>" in asked and "it is the request" not in asked


def test_slacks_own_transcript_where_no_service_is_set(make_world):
    world = make_world(SPEECH_PROVIDER="none")
    cues = (
        "WEBVTT\n\n1\n00:00.000 --> 00:02.000\n<v A>Q&amp;A is\n\n2\n00:02.000 --> 00:03.000\nwhen?"
    )
    captions = world.slack.add_file("a.vtt", cues)["url_private"]
    preview = {"status": "complete", "preview": {"content": "Q&A is", "has_more": True}}
    world.ask("", files=[clip(world, vtt=captions, transcription=preview)])
    assert world.models.prompts[-1].last_user.endswith("Q&A is\nwhen?")
    world.ask("", files=[clip(world, transcription=preview)])
    assert "Q&A is\n[Only this beginning" in world.models.prompts[-1].last_user
    world.ask("", files=[clip(world)])
    assert "Ask for it in writing" in world.models.prompts[-1].last_user
    assert not world.speech.requests
