"""Actions in Slack through faults, and proof that their checker can fail."""

import pytest

from tests.stack import chaos
from tests.stack.chaos import Story, acting
from tests.stack.slack import BOT, Slack
from tests.stack.world import SHORT_LEASE


def test_no_action_happens_twice_or_unapproved(internet):
    plots = [
        ("post", "direct", {"killed between hops", "duplicated"}, 1),
        ("sent task", "channel", {"killed"}, 45),
        ("canvas", "thread", {"killed between hops"}, 1),
        ("post", "channel", {"duplicated"}, 1),  # denied
        ("post", "thread", {"slack flaky"}, 1),
        ("task", "direct", {"killed"}, 12),
    ]
    stories = [Story(n, *plot[:3], seed=1, strikes_at=plot[3]) for n, plot in enumerate(plots)]
    report = chaos.run(internet, stories, chaos.Report(), at_once=3, timings=SHORT_LEASE)
    assert not report.broken, "\n\n".join(report.broken)
    assert any("Posted to" in result for result in stories[0].results)
    assert any("The canvas is made" in result for result in stories[2].results)


@pytest.mark.parametrize(
    ("wordings", "approved", "complaint"),
    [
        ([1, 1], 1, "twice"),
        ([1], None, "without its approval"),
        ([2], 1, "without its approval"),
        ([], 1, "did not happen"),
    ],
)
def test_the_checker_fails_a_wrong_post(internet, wordings, approved, complaint):
    slack, story = Slack(internet), Story(0, "post", "direct", set())
    story.approved = f"in wording {approved}." if approved else ""
    for wording in wordings:
        slack.add(f"CE{story.mark}", BOT, f"From {story.user}: in wording {wording}.")
    (found,) = acting.faults_in(story, slack, set())
    assert complaint in found
