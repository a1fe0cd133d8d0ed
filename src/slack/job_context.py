"""One job's view of Slack: who sent it, in which language to speak, and whether they may."""

import contextlib
import functools

from src.core.people import Person
from src.jobs.services import Services
from src.jobs.types import Job
from src.notices import notice, notice_language
from src.runtime import log
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.slack.api.client import Slack
from src.slack.api.directory import NAME_SECONDS, Directory
from src.slack.inbound import admission
from src.slack.reply import blocks, private
from src.store.preferences import Preferences, load_preferences
from src.store.table import TableError


class JobContext:
    """Making one begins its look-ups, so that they run beside whatever comes next."""

    def __init__(self, bot: Services, job: Job, deadline: Deadline) -> None:
        self.bot, self.job, self.deadline = bot, job, deadline
        self.slack = Slack(bot.settings.slack_bot_token, deadline)
        self.directory = Directory(self.slack, bot.settings, job)
        self._member = spawn(self.directory.member, job.sender.id, NAME_SECONDS)
        self._preferences = spawn(self._load_preferences)

    @functools.cached_property
    def person(self) -> Person:
        return self.directory.person(self._member.result())

    @property
    def preferences(self) -> Preferences:
        return self._preferences.result()

    @property
    def language(self) -> str:
        wanted = self.preferences.language or self.bot.settings.response_language
        return notice_language(wanted, self.person.locale)

    @property
    def channel_allowed(self) -> bool:
        return admission.channel_allowed(self.bot.settings, self.job.channel)

    @property
    def sender_allowed(self) -> bool:
        member, home = self._member.result(), self.directory.home
        allowed = admission.sender_allowed(self.bot.settings, self.job, member, home)
        if not allowed:
            log.info("sender.refused", user=self.job.sender.id)
        return allowed

    def tell(self, key: str, **fields: object) -> None:
        """A notice for the sender alone."""
        private.tell(self.slack, self.job, blocks.saying(notice(key, self.language, **fields)))

    def close(self) -> None:
        """Let unneeded look-ups end, or Lambda would freeze them in mid-call."""
        self._member.exception()
        self._preferences.exception()

    def _load_preferences(self) -> Preferences:
        with contextlib.suppress(TableError):
            return load_preferences(self.bot.table, self.job.place)
        return Preferences()
