"""Records of format 1 in today's shape, as plain JSON. The kinds not named here are unchanged."""

from collections.abc import Callable
from typing import Any

from src.core.history import NOT_KEPT
from src.core.links import digest

Json = dict[str, Any]
_SLACK_READS = ("fetch_thread_history", "read_history", "list_channels", "get_member_info")


def job(old: Json) -> Json:
    """Also for the jobs that Lambda's queues still hold after an upgrade."""
    new = {"installation" if name == "home" else name: value for name, value in old.items()}
    if old["type"] != "Question":
        return new
    origin = old.get("first_key") or old["key"]
    trigger: Json
    if old.get("task"):
        prompt = old.get("heading", "").removeprefix("⏰ ")
        links = list(map(digest, old.get("task_links", ())))
        trigger = {"type": "Scheduled", "task": old["task"], "prompt": prompt, "links": links}
    elif old.get("about") or old.get("heading"):
        about = old.get("about") or {}
        trigger = {"type": "Reacted", "instruction": old.get("heading", ""), "about": about}
    else:
        is_typed = origin == f"{old['channel']}:{old['ts']}"
        trigger = {"type": "Posted" if is_typed else "Commanded", "message": old["message"]}
    if old.get("approval"):
        resumed = {"approval": old["approval"], "origin": origin, "first": trigger}
        trigger = {"type": "Resumed", **resumed}
    return new | {"trigger": trigger}


def _turn(old: Json) -> Json:
    def part(each: Json) -> Json:
        if each["type"] == "result" and each["name"] in _SLACK_READS:
            return each | {"text": NOT_KEPT, "pending": True}  # it may quote what is deleted
        return each

    messages = [each | {"parts": list(map(part, each["parts"]))} for each in old["messages"]]
    files = old.get("files", [])
    if old.get("typed", True) and not old["key"].startswith("edited:"):
        messages[0]["source"] = old["ts"]
        files = [each if each.get("by_bot") else each | {"source": old["ts"]} for each in files]
    # Results of the knowledge base and of MCP servers were not marked as such.
    names = {each.get("name", "") for message in messages for each in message["parts"]}
    is_internal = any(name == "search_knowledge" or "__" in name for name in names)
    return old | {
        "messages": messages,
        "files": files,
        "links": list(map(digest, old.get("links", ()))),
        "looked_elsewhere": old.get("looked_elsewhere", False) or is_internal,
    }


def _approval(old: Json) -> Json:
    turn = _turn(old["turn"])
    is_finished = old.get("state") == "finished"
    return old | {
        "question": job(old["question"]),
        "checkpoint": {"turn": turn, "proposals": old["proposals"]},
        "state": "started" if is_finished else old.get("state", "pending"),
        "has_results": is_finished,
    }


def _tasks(old: list[Json]) -> list[Json]:
    return [each | {"links": list(map(digest, each.get("links", ())))} for each in old]


FROM_FORMAT_1: dict[str, Callable[[Any], Any]] = {
    "approval": _approval,
    "conversation": lambda old: {"turns": list(map(_turn, old))},
    "job": lambda old: old | {"job": job(old["job"])},
    "tasks": _tasks,
}
