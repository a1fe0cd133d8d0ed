"""A quick fault run over real processes, and proof that its checker can fail."""

import pytest

from tests.scripts import CURSOR, counted
from tests.stack import chaos
from tests.stack.chaos import Story
from tests.stack.chaos.promise import Broken, verdicts
from tests.stack.slack import BOT, Slack
from tests.stack.world import SHORT_LEASE


def test_the_promise_holds_through_faults(internet):
    plots = [
        ("drawing", "channel", {"killed"}, 16),
        ("plain", "thread", {"killed again"}, 12),
        ("long", "thread", {"slack flaky", "reply deleted"}, 1),
        ("burst", "direct", {"stale connections"}, 1),
        ("search", "direct", {"duplicated", "model cut"}, 1),
        ("task", "channel", {"stale connections"}, 1),
        ("plain", "channel", {"too old"}, 1),
        ("plain", "channel", {"question deleted"}, 10),
        ("errand", "direct", {"killed between hops"}, 1),
        ("plain", "direct", {"table throttled"}, 1),
    ]
    stories = [Story(n, *plot[:3], seed=1, strikes_at=plot[3]) for n, plot in enumerate(plots)]
    stories[1].kills_left = 3
    report = chaos.run(
        internet, stories, chaos.Report(), at_once=4, timings=SHORT_LEASE, MAX_LEN_SLACK=1500
    )
    assert not report.broken, "\n\n".join(report.broken)
    assert report.turns == 12
    assert report.faults.keys() >= {"killed", "given up", "duplicated", "table throttled"}


def test_a_sign_in_holds_through_faults(internet):
    plots = [("direct", {"killed"}, 40), ("channel", {"duplicated", "slack flaky"}, 1)]
    stories = [
        Story(n, "sign-in", *plot[:2], seed=1, strikes_at=plot[2]) for n, plot in enumerate(plots)
    ]
    report = chaos.run(
        internet, stories, chaos.Report(), at_once=2, timings=SHORT_LEASE | {"mcp_connect": 60}
    )
    assert not report.broken, "\n\n".join(report.broken)
    assert report.endings["also: signed in, and called once"] and report.faults["killed"]


def test_follow_ups_and_edits_hold_through_faults(internet):
    plots = [
        ("follow-up", "channel", {"killed", "duplicated"}, 40),
        ("edit", "thread", {"duplicated", "slack flaky"}, 1),
        ("edit", "direct", {"killed"}, 65),
    ]
    stories = [Story(n, *plot[:3], seed=1, strikes_at=plot[3]) for n, plot in enumerate(plots)]
    report = chaos.run(internet, stories, chaos.Report(), at_once=3, timings=SHORT_LEASE)
    assert not report.broken, "\n\n".join(report.broken)
    assert report.endings == {"whole answer": 4}


class TestTheChecker:
    @pytest.fixture
    def thread(self, internet):
        """A burst of two, answered as promised."""
        slack, story = Slack(internet), Story(1, "burst", "direct", set())
        questions = [slack.add(story.channel, story.user, story.question(n)) for n in range(2)]
        answers = []
        for question in questions:
            asked = story.expect(question.ts, question)
            asked.arrived = asked.began = float(question.ts)
            asked.seen = " ".join(a.text for a in answers)
            marks = {"event_payload": {"turn": asked.key}}
            answers.append(slack.add(story.channel, BOT, counted(40, asked.stem), metadata=marks))
        return slack, story, answers[0]

    def test_it_passes_a_good_thread(self, thread):
        slack, story, _ = thread
        assert verdicts(story, slack) == [*["whole answer"] * 2, "bursts answered in order"]

    @pytest.mark.parametrize(
        ("change", "complaint"),
        [
            (lambda m: {"deleted": True}, "no reply"),
            (lambda m: {"text": m.text.rpartition(" ")[0]}, "not whole"),
            (lambda m: {"text": f"{m.text} {m.text}"}, "twice"),
            (lambda m: {"text": f"{m.text} {CURSOR}"}, "cursor"),
            (lambda m: {"streaming": True}, "open stream"),
            (lambda m: {"reactions": {"eyes": [BOT]}}, "reaction"),
            (lambda m: {"text": "Stopped."}, "nothing explains"),
            (lambda m: {"metadata": None}, "no turn"),
            (lambda m: {"ts": "9" + m.ts}, "out of order"),
        ],
    )
    def test_it_fails_a_broken_answer(self, thread, change, complaint):
        slack, story, answer = thread
        vars(answer).update(change(answer))
        with pytest.raises(Broken, match=complaint):
            verdicts(story, slack)

    def test_it_fails_a_question_that_no_turn_took_in(self, thread):
        slack, story, _ = thread
        slack.messages[-1].deleted = True
        story.asked[1].message.reactions = {"heavy_plus_sign": [BOT]}
        with pytest.raises(Broken, match="no reply"):
            verdicts(story, slack)

    @pytest.mark.parametrize(
        ("kind", "answered", "complaint"),
        [
            ("edit", [0], "another answer"),
            ("edit", [0, 1], "another answer"),
            ("edit", [1, 1], "twice"),
            ("follow-up", [0], "no reply"),
            ("follow-up", [0, 1, 2], "not whole"),
        ],
    )
    def test_it_fails_an_ignored_edit_or_follow_up(self, internet, kind, answered, complaint):
        slack, story = Slack(internet), Story(1, kind, "channel", set())
        for key in "aa" if kind == "edit" else "abc":
            story.expect(key, words=0 if key == "c" else None)
        for asked in (story.asked[index] for index in answered):
            marks = {"event_payload": {"turn": asked.key}}
            slack.add(story.channel, BOT, counted(40, asked.stem), metadata=marks)
        with pytest.raises(Broken, match=complaint):
            verdicts(story, slack)

    def test_it_fails_a_dead_button(self, world):
        story = Story(1, "approval", "channel", set())
        story.expect("paused", words=0)
        button = {"type": "actions", "elements": [{"action_id": "approve"}]}
        card = world.slack.add(story.channel, BOT, "create_page", blocks=[button])
        world.messages_of, world.click = lambda _: [card], lambda *_, **__: None
        with pytest.raises(AssertionError, match="led to nothing"):
            chaos._approve(world, story)

    def test_it_fails_a_status_that_is_left(self, thread):
        slack, story, _ = thread
        slack.statuses[story.asked[0].message.ts] = "Thinking..."
        with pytest.raises(Broken, match="status"):
            verdicts(story, slack)

    def test_it_fails_a_turn_that_missed_the_answer_before(self, thread):
        slack, story, _ = thread
        story.asked[1].seen = ""
        with pytest.raises(Broken, match="did not see"):
            verdicts(story, slack)

    def test_it_fails_a_second_picture_or_call(self, thread):
        slack, story, _ = thread
        with pytest.raises(Broken, match="ran twice"):
            verdicts(story, slack, executions=2)
        for _ in range(2):
            slack.add(story.channel, BOT, "", files=[slack.add_file("cat.png", b"cat")])
        with pytest.raises(Broken, match="uploaded twice"):
            verdicts(story, slack)
