"""The allowlists. Every job passes them, whichever way it came in."""

from src.config import Settings
from src.core.people import is_user_id
from src.jobs.types import Installation, Job
from src.runtime import log
from src.slack.api.directory import NAME_SECONDS, Member
from src.slack.job_context import JobContext


def channel_allowed(settings: Settings, channel: str) -> bool:
    allowed = settings.allowed_channel_ids
    return not allowed or channel in allowed or (channel.startswith("D") and "dm" in allowed)


def sender_listed(settings: Settings, job: Job) -> bool:
    """What can be told without asking Slack."""
    sender, users = job.sender, settings.allowed_user_ids
    # A bot and a person who posts through an app both have a user id. Only the profile tells.
    may_be_person = not sender.bot_ids or is_user_id(sender.id)
    return _is_listed_bot(settings, job) or (may_be_person and (not users or sender.id in users))


def is_from_bot(context: JobContext) -> bool:
    """A bot that may not ask gets no word of it."""
    sender = context.job.sender
    member = context.directory.member(sender.id, NAME_SECONDS)
    return bool(sender.bot_ids) and (member is None or member.is_bot)


def is_listed(settings: Settings, job: Job) -> bool:
    return channel_allowed(settings, job.channel) and sender_listed(settings, job)


def sender_allowed(context: JobContext) -> bool:
    job, directory = context.job, context.directory
    member = directory.member(job.sender.id, NAME_SECONDS)
    allowed = _is_allowed(context.settings, job, member, directory.installation)
    if not allowed:
        log.info("sender.refused", user=job.sender.id)
    return allowed


def _is_allowed(
    settings: Settings, job: Job, member: Member | None, installation: Installation
) -> bool:
    """People of other organisations only if listed. Without a profile, the event has to tell."""
    sender = job.sender
    if not sender_listed(settings, job):
        return False
    if _is_listed_bot(settings, job):
        return True
    if sender.bot_ids and (member is None or member.is_bot):
        return False
    if sender.id in settings.allowed_user_ids:
        return True
    if member and member.is_bot:  # a reaction does not say that a bot added it
        return sender.id in settings.allowed_bot_ids
    if member:
        return not member.is_outsider(installation)
    if sender.team:
        return sender.team in (installation.team, installation.enterprise)
    return not sender.in_shared_channel


def _is_listed_bot(settings: Settings, job: Job) -> bool:
    return not set(job.sender.bot_ids).isdisjoint(settings.allowed_bot_ids)
