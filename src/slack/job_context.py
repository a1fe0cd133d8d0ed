"""One job's view of Slack, and who sent it."""

from concurrent.futures import Future

from msgspec import Struct
from msgspec.structs import replace

from src.config import Settings
from src.core.people import Person
from src.jobs.services import Services
from src.jobs.types import Job
from src.notices import notice, notice_language
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.slack.api.client import Pace, Slack
from src.slack.api.directory import NAME_SECONDS, Directory
from src.slack.reply import blocks, private
from src.store.preferences import Preferences, preferences_or_default
from src.store.table import Table


class Asker(Struct, frozen=True):
    person: Person
    preferences: Preferences
    language: str  # of notices


class JobContext(Struct, frozen=True):
    services: Services
    job: Job
    deadline: Deadline
    slack: Slack
    directory: Directory

    @classmethod
    def of(
        cls, services: Services, job: Job, deadline: Deadline, pace: Pace | None = None
    ) -> "JobContext":
        settings = services.settings
        slack = Slack(settings.slack_bot_token, deadline, settings.timings, pace=pace)
        return cls(services, job, deadline, slack, Directory(slack, settings, job))

    @property
    def settings(self) -> Settings:
        return self.services.settings

    @property
    def table(self) -> Table:
        return self.services.table

    def hand_over(self, job: Job) -> None:
        self.services.hand_over(job, self.job.depth)

    def identify(self, profile: Future[None] | None = None) -> Asker:
        """The sender's profile and settings, read at the same time."""
        reading: Future[Preferences] = spawn(preferences_or_default, self.table, self.job.place)
        if profile:  # it is on its way into the directory
            profile.result()
        person = self.directory.person(self.directory.member(self.job.sender.id, NAME_SECONDS))
        preferences = reading.result()
        wanted = preferences.language or self.settings.response_language
        return Asker(person, preferences, notice_language(wanted, person.locale, self.job.words))

    def with_limits_for(self, asker: Asker) -> "JobContext":
        """The sizes of reads and of the history follow the model that the asker has picked."""
        settings = self.settings.for_picked(asker.preferences.model)
        return replace(self, services=replace(self.services, settings=settings))

    def tell(self, asker: Asker, key: str, **fields: object) -> None:
        """A notice for the sender alone. Raises `SlackError` if a retry may get it through."""
        private.tell(self.slack, self.job, blocks.saying(notice(key, asker.language, **fields)))
