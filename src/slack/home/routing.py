"""Admits a job that came from a view, and shows a refusal or a failure in that view."""

from src.jobs.types import HomeOpened, ShortcutUsed, ViewJob, ViewUsed
from src.notices import notice
from src.runtime import log
from src.slack.api.client import SlackError
from src.slack.home import shortcut, tab
from src.slack.inbound import admission
from src.slack.job_context import Asker, JobContext
from src.slack.reply import blocks
from src.store.table import TableError


def handle(context: JobContext, asker: Asker, job: ViewJob) -> None:
    """Raises `SlackError` if a later try may get through."""
    try:
        if refusal := _carry_out(context, asker, job):
            _say(context, asker, job, notice(refusal, asker.language))
    except SlackError as error:
        if error.retryable:
            raise
        log.warning("view.unshown", code=error.code)  # it was closed, or the app has no Home tab


def _carry_out(context: JobContext, asker: Asker, job: ViewJob) -> str:
    """Returns the key of a notice if nothing was done."""
    if not admission.sender_allowed(context):
        return "not_allowed"
    if not admission.channel_allowed(context.settings, job.channel):
        return "command.no_direct_messages" if job.direct else "not_allowed"
    try:
        match job:
            case ShortcutUsed():
                shortcut.offer(context, asker, job)
            case ViewUsed() if job.action in shortcut.ACTIONS:
                shortcut.ask(context, asker, job)
            case _:
                tab.handle(context, asker, job)
    except TableError:
        return "no_storage"
    return ""


def _say(context: JobContext, asker: Asker, job: ViewJob, words: str) -> None:
    match job:
        case ShortcutUsed(modal=""):
            context.tell(asker, "modal.unopened")
        case HomeOpened() | ViewUsed(modal="") | ViewUsed(action=tab.SAVE_INSTRUCTIONS):
            tab.publish(context, [blocks.section(words)])
        case _:
            shortcut.say(context, asker, job.modal, words)
