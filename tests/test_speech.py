import pytest

from src import speech
from src.core.files import FileError
from src.runtime.deadline import Deadline
from src.runtime.environment import parse_settings
from tests.stack.models import COMPATIBLE_URL
from tests.stack.speech import CLIP, MODELS, Speech

SETTINGS = {
    "openai": {"OPENAI_API_KEY": "the-key"},
    "xai": {"XAI_API_KEY": "the-key"},
    "gemini": {"GEMINI_API_KEY": "the-key"},
    "compatible": {"COMPATIBLE_BASE_URL": COMPATIBLE_URL, "SPEECH_MODEL": MODELS["compatible"]},
}
every_service = pytest.mark.parametrize("service", SETTINGS)


@pytest.fixture
def stand_in(internet):
    return Speech(internet)


@pytest.fixture
def hear(request):
    def hear(settings, data=CLIP):
        own = data + request.node.nodeid.encode()  # so that no other test's transcript is reused
        return speech.transcribe(parse_settings(settings), "a.m4a", own, Deadline(60))

    return hear


@every_service
def test_whichever_has_a_key_listens_and_is_paid_once(stand_in, hear, service):
    assert hear(SETTINGS[service]) == hear(SETTINGS[service]) == stand_in.said
    (heard,) = stand_in.requests
    assert (heard.service, heard.container) == (service, "m4a") and heard.data.startswith(CLIP)


@pytest.mark.parametrize(
    ("settings", "chosen"),
    [
        ({}, "none"),
        ({"COMPATIBLE_BASE_URL": COMPATIBLE_URL}, "none"),
        (SETTINGS["openai"] | {"SPEECH_PROVIDER": "none"}, "none"),
        (SETTINGS["openai"] | SETTINGS["gemini"] | {"LLM_PROVIDER": "gemini"}, "gemini"),
        (SETTINGS["xai"] | {"LLM_PROVIDER": "bedrock"}, "xai"),
    ],
)
def test_which_service(settings, chosen):
    assert speech.provider(parse_settings(settings)) == chosen


@pytest.mark.parametrize("start", [b"ID3\4", b"OggS", b"RIFF\0\0\0\0WAVE", b"\x1aE\xdf\xa3"])
def test_the_content_names_the_container(stand_in, hear, start):
    assert hear(SETTINGS["openai"], start) == stand_in.said


@every_service
def test_a_failure_names_its_cause_and_never_the_key(stand_in, hear, service):
    with pytest.raises(FileError, match="set SPEECH_MODEL"):
        hear(SETTINGS[service] | {"SPEECH_MODEL": "retired"})
    for stand_in.error in (503, "cut"):
        with pytest.raises(FileError, match="is unavailable"):
            hear(SETTINGS[service])
    stand_in.key = "another"
    with pytest.raises(FileError, match=f"check {service.upper()}_API_KEY.$"):
        hear(SETTINGS[service])


def test_nothing_is_sent_without_a_key_or_without_audio(stand_in, hear):
    with pytest.raises(FileError, match="set XAI_API_KEY"):
        hear({"SPEECH_PROVIDER": "xai"})
    with pytest.raises(FileError, match="it is not m4a"):
        hear(SETTINGS["openai"], b"<html>")
    assert not stand_in.requests


def test_a_transcript_that_breaks_off_says_so(stand_in, hear):
    stand_in.finish_reason = "MAX_TOKENS"
    assert "breaks off here" in hear(SETTINGS["gemini"])


def test_the_largest_recording_fits_geminis_request(stand_in, hear):
    size = speech.max_bytes(parse_settings(SETTINGS["gemini"]))
    assert hear(SETTINGS["gemini"], CLIP.ljust(size, b"\0")) == stand_in.said
