"""A channel or a thread as one result, with word of whatever is missing and where to go on."""

from collections.abc import Sequence

from msgspec import Struct

from src.core.people import Channel
from src.runtime.deadline import Deadline
from src.slack.api.client import Slack, SlackError
from src.slack.api.message import SlackMessage, read_thread
from src.slack.reading.failures import cause
from src.slack.reading.lines import CITING, MESSAGE_CHARS, Entry, Lines
from src.slack.reading.threads import Replies, Roots, Span, read_replies, read_roots
from src.turn import prompt

RECENT = 100  # messages, where neither a range nor a limit is given
MAX_THREADS = 300
_PAGES_BEFORE = 2
_SHORTEST_LINE = 30
_LEAST_FRAME = 20  # a label, a time and a name
_FRAME = 0.04  # of a result, for its headings and notes


class Reading(Struct, frozen=True):
    text: str
    rest: str = ""  # if it is less than was asked for, the `ts` before which the rest lies
    failed: bool = False  # an outage or a rate limit is why


class History:
    def __init__(self, slack: Slack, lines: Lines, max_chars: int, timezone: str) -> None:
        self._slack, self._lines, self._timezone = slack, lines, timezone
        self._room = max_chars - max(int(max_chars * _FRAME), min(1500, max_chars // 2))
        self._message_chars = min(MESSAGE_CHARS, self._room // 2)

    def of_thread(
        self,
        channel: Channel,
        ts: str,
        span: Span,
        limit: int | None,
        argument: str,
    ) -> Reading:
        """`argument` is the one of the tool with which the model can go on."""
        thread = read_thread(self._slack, channel.id, ts)
        if thread and thread[0].root:  # a reply's link need not name its thread
            thread = read_thread(self._slack, channel.id, thread[0].root)
        told = [m for m in thread if span.holds(m.ts) and (m.is_spoken or not m.root)]
        return self._newest(channel, [Entry(channel.id, m) for m in told], limit, argument)

    def recent(
        self, channel: Channel, span: Span, limit: int | None, argument: str, patience: Deadline
    ) -> Reading:
        """The newest messages, without their threads."""
        count = limit or RECENT
        roots = read_roots(self._slack, channel.id, span, patience, most=count + 1)
        told = [m for m in reversed(roots.messages) if span.holds(m.ts)]
        entries = [Entry(channel.id, message, _count_of_replies(message)) for message in told]
        return self._newest(channel, entries, count, argument, roots.error)

    def of_range(
        self,
        channel: Channel,
        span: Span,
        begun: Span,
        limit: int | None,
        patience: Deadline,
    ) -> Reading:
        """What was said in `span`, in the threads that were `begun` in that one.

        A result ends at a thread's root, so the next one neither misses nor repeats a reply.
        """
        most = min(limit or self._room, self._room // _SHORTEST_LINE) + 1
        listing = Span(span.since, begun.until)
        roots = read_roots(
            self._slack, channel.id, listing, patience, most=most, pages_before=_PAGES_BEFORE
        )
        listed = {message.ts for message in roots.messages}
        wanted = [
            m
            for m in roots.messages
            if begun.holds(m.ts) and (span.holds(m.ts) or span.may_hold_replies(m))
            if m.root not in listed  # a reply that was also sent to the channel
        ]
        taken = self._likely_to_fit(wanted[: most - 1], span)
        threads = [(channel.id, m.ts) for m in taken if span.may_hold_replies(m)]
        replies = read_replies(self._slack, threads[:MAX_THREADS], span.since, patience)
        groups = [_group(channel.id, root, span, replies) for root in taken]
        kept = self._fitting([group for group in groups if group])
        shown = {group[0].message.ts for group in kept}
        unread = [ts for _, ts in threads if ts not in replies.found and ts in shown]

        notes, rest = [], ""
        is_full = len(kept) < sum(map(bool, groups))
        if is_full or len(taken) < len(wanted) or _ends_within(roots, span):
            rest = min(shown, default=begun.until) if is_full or not taken else taken[-1].ts
            notes.append(_cut_off(_again(rest), roots.error))
            rest = "" if limit and len(taken) == limit and not is_full else rest
        elif not roots.is_whole and roots.messages and roots.messages[-1].ts > begun.since:
            oldest = roots.messages[-1].ts
            notes.append(
                f"[Threads begun before {prompt.local_time(oldest, self._timezone)} were not "
                f"checked for new replies. To check: {_again(oldest)}.]"
            )
        if unread:
            rest = _just_after(max(unread))
            why = cause(replies.error) if replies.error else "the limits of one call"
            notes = [
                f"[Incomplete: the replies of {len(unread)} threads are not read, because of {why}."
                f" For those and all that is earlier, {_again(rest)}.]"
            ]
        entries = [entry for group in reversed(kept) for entry in group]
        if kept and kept[0] not in groups:  # one thread alone was too long
            rest = rest or kept[0][0].message.ts
        return Reading(
            self._written(channel, entries, notes), rest, bool(roots.error or replies.error)
        )

    def _newest(
        self,
        channel: Channel,
        entries: list[Entry],
        limit: int | None,
        argument: str,
        error: SlackError | None = None,
    ) -> Reading:
        asked = entries[-limit:] if limit else entries
        kept = [group[0] for group in reversed(self._fitting([[e] for e in reversed(asked)]))]
        if not kept or (len(kept) == len(entries) and not error):
            return Reading(self._written(channel, kept, []))
        first = kept[0].message.ts
        text = self._written(channel, kept, [_cut_off(_again(first, argument), error)])
        return Reading(text, first if error or len(kept) < len(asked) else "", bool(error))

    def _likely_to_fit(self, roots: list[SlackMessage], span: Span) -> list[SlackMessage]:
        """By a low estimate, so that the rate limit is not spent on threads that will be cut."""
        room = self._room
        for count, root in enumerate(roots):
            replies = root.reply_count if span.holds(root.ts) and not span.until else 0
            room -= min(len(root.body.get("text") or ""), self._message_chars) + _LEAST_FRAME
            room -= replies * _SHORTEST_LINE
            if room < 0:
                return roots[: count + 1]
        return roots

    def _fitting(self, groups: Sequence[list[Entry]]) -> list[list[Entry]]:
        """The first ones that fit, whole. Only a first one that is too large alone is cut."""
        self._lines.prepare([entry for group in reversed(groups) for entry in group])
        room = self._room
        kept: list[list[Entry]] = []
        for group in groups:
            sizes = [self._lines.size(entry, self._message_chars) for entry in group]
            if sum(sizes) > room and kept:
                break
            if sum(sizes) > room:
                return [_shortened(group, sizes, room)]
            room -= sum(sizes)
            kept.append(group)
        return kept

    def _written(self, channel: Channel, entries: Sequence[Entry], notes: list[str]) -> str:
        if not entries:
            return "\n".join([*notes, "There are no messages."])
        return "\n".join(
            [*notes, self._lines.written(entries, str(channel), self._message_chars), CITING]
        )


def _group(channel: str, root: SlackMessage, span: Span, replies: Replies) -> list[Entry]:
    """Empty for an older thread that turns out to have nothing in the span."""
    if span.may_hold_replies(root) and root.ts not in replies.found:
        return [Entry(channel, root, f"{_count_of_replies(root)}, not read")]
    inside = [Entry(channel, m) for m in replies.found.get(root.ts, ()) if span.holds(m.ts)]
    if not (inside or span.holds(root.ts)):
        return []
    outside = root.reply_count - len(inside)
    remarks = [
        "" if span.holds(root.ts) else "an older thread with new replies",
        f"{outside} replies outside this range" if outside > 0 else "",
        _count_of_replies(root) if root.root else "",
    ]
    return [Entry(channel, root, "; ".join(filter(None, remarks))), *inside]


def _shortened(group: list[Entry], sizes: list[int], room: int) -> list[Entry]:
    """The root and the newest replies."""
    root, start, used = group[0], 1, sum(sizes)
    while used > room and start < len(group):
        used, start = used - sizes[start], start + 1
    remark = f"{start - 1} earlier replies do not fit: read_history of this label has them"
    return [Entry(root.channel, root.message, remark), *group[start:]] if start > 1 else group


def _ends_within(roots: Roots, span: Span) -> bool:
    return not roots.is_whole and bool(roots.messages) and roots.messages[-1].ts > span.since


def _count_of_replies(message: SlackMessage) -> str:
    if message.root:
        return "a reply in a thread"
    return f"{message.reply_count} replies" if message.reply_count else ""


def _cut_off(go_on: str, error: SlackError | None) -> str:
    why = f" by {cause(error)}" if error else ""
    return f"[Earlier messages are cut off{why}: {go_on}.]"


def _again(ts: str, argument: str = "until") -> str:
    return f'call again with {argument}="{ts}"'


def _just_after(ts: str) -> str:
    seconds, micros = divmod(int(ts.replace(".", "")) + 1, 1_000_000)
    return f"{seconds}.{micros:06}"
