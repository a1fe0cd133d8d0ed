"""The message shortcut: a form about one message, whose answer then takes the form's place."""

from src.core.text import one_line
from src.jobs.types import AskedAbout, RawMessage, ShortcutUsed, ViewUsed
from src.notices import notice
from src.slack.api.message import SlackMessage
from src.slack.inbound import admission
from src.slack.inbound.views import OWN_QUESTION
from src.slack.job_context import Asker, JobContext
from src.slack.reading.audience import Audience
from src.slack.reading.transcript import Transcript
from src.slack.reply import blocks
from src.store.records import Records

_PRESETS = {f"bot:shortcut.{name}": name for name in ("summarise", "translate")}
ACTIONS = {OWN_QUESTION, *_PRESETS}
_KEPT_SECONDS = 3600


def offer(context: JobContext, asker: Asker, job: ShortcutUsed) -> None:
    """The message is kept for the next job: where the bot is no member, it cannot read it again."""
    language = asker.language
    if not job.modal:
        context.tell(asker, "modal.unopened")
        return
    _messages(context).update(
        job.modal, lambda _: job.message, ttl=_KEPT_SECONDS, user=job.sender.id
    )
    message = SlackMessage.of(job.message)
    transcript = Transcript(context, Audience(context, job.place), asker.person)
    transcript.learn_names([message])
    buttons = (
        blocks.button(action, notice(f"shortcut.{name}.button", language), name)
        for action, name in _PRESETS.items()
    )
    shown = [
        blocks.section(one_line(f"{transcript.author(message)}: {transcript.text(message)}", 300)),
        blocks.actions(*buttons),
        blocks.text_input(notice("shortcut.own", language)),
        blocks.small_print(notice("shortcut.private", language)),
    ]
    form = OWN_QUESTION, notice("home.button.ask", language)
    view = blocks.modal(notice("shortcut.title", language), job.channel, shown, form)
    context.slack.views_update(view_id=job.modal, view=view)


def ask(context: JobContext, asker: Asker, job: ViewUsed) -> None:
    """Only the sender reads the answer, so it is a turn of their direct messages."""
    channel = context.slack.conversations_open(users=job.sender.id)["channel"]["id"]
    if not admission.channel_allowed(context.settings, channel):
        say(context, asker, job.modal, notice("command.no_direct_messages", asker.language))
        return
    if (message := _messages(context).get(job.modal)) is None:
        say(context, asker, job.modal, notice("shortcut.expired", asker.language))
        return
    preset = _PRESETS.get(job.action)
    instruction = notice(f"shortcut.{preset}", asker.language) if preset else job.value
    key = f"asked:view:{job.modal}"  # one answer, however many buttons are pressed
    trigger = AskedAbout(instruction, message, job.modal)
    context.hand_over(job.question(key, trigger, channel=channel))


def say(context: JobContext, asker: Asker, modal: str, words: str) -> None:
    title = notice("modal.title", asker.language)
    view = blocks.modal(title, context.job.channel, [blocks.section(words)])
    context.slack.views_update(view_id=modal, view=view)


def _messages(context: JobContext) -> Records[RawMessage]:
    return Records(context.table, "shortcut", RawMessage)
