"""A person's scheduled tasks, and erasing all that is theirs."""

from msgspec.structs import replace

from src.commands import connections, words
from src.commands.call import Call, CommandReply, Misuse, Refusal
from src.store.erasure import erase
from src.store.tasks import Task, Tasks
from src.tools.schedule import describe, shown_in


def tasks(call: Call, rest: str) -> CommandReply:
    stored = Tasks(call.table)
    action, id = words.first_word(rest)
    if action in ("cancel", "resume"):
        if not (id := words.keyword(id)):
            raise Misuse
        return (_cancel if action == "cancel" else _resume)(call, stored, id)
    if action not in ("", "list") and not action.isdigit():
        raise Misuse
    here = "" if call.place.direct else ".channel"
    if not (shown := shown_in(call.place, stored)):
        return CommandReply(call.say(f"tasks.none{here}"))
    entries = [describe(task, call.language) + "\n" for task in shown]
    return call.paged(call.say(f"tasks{here}"), entries, "tasks", id if action == "list" else rest)


def ask_to_forget(call: Call, rest: str) -> CommandReply:
    if rest:
        raise Misuse
    return CommandReply(f"{call.say('forget.ask')}\n\n{_what_remains(call)}", asks_to_forget=True)


def forget(call: Call) -> CommandReply:
    """Once the person has confirmed it. Raises `TableError`."""
    unrevoked = connections.disconnect_all(call)
    erase(call.table, call.settings, call.person.id, call.ts)
    return CommandReply("\n\n".join([call.say("forget.done"), *unrevoked, _what_remains(call)]))


def _what_remains(call: Call) -> str:
    return call.say(f"forget.remains.{call.front.name}")


def _cancel(call: Call, stored: Tasks, id: str) -> CommandReply:
    if not call.once("find", bool, lambda: stored.get(call.person.id, id) is not None):
        raise Refusal(call.say("tasks.unknown"))
    stored.cancel(call.person.id, id)
    return CommandReply(call.say("tasks.cancelled", id=id))


def _resume(call: Call, stored: Tasks, id: str) -> CommandReply:
    now = int(float(call.ts))  # so that a retry starts the same run, which is done once

    def resumed(task: Task) -> Task:
        if task.next_run:
            return task
        return replace(task, next_run=task.run_after(now) or now, failures=0, last_failure="")

    if not (task := stored.change(call.person.id, id, resumed)):
        raise Refusal(call.say("tasks.unknown"))
    details = describe(task, call.language) if task in shown_in(call.place, stored) else ""
    return CommandReply(call.say("tasks.resumed", id=id), details)
