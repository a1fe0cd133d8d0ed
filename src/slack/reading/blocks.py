"""Block Kit as a person reads it. What cannot be put into words leaves a trace, such as [call]."""

import re
from typing import Any

from src.slack.reading.fields import MAX_DEPTH, Node, child, count, items, joined, nodes, string
from src.slack.reading.markup import Markup, link, trace, unescape

OWN_BLOCK_PREFIX = "bot:"  # of the `block_id` or `action_id` of what the bot does not read back
# These have no prefix. Their value names a turn, which tells them from another app's.
_OWN_ACTIONS = ("stop", "approve", "deny", "feedback")
_TURN_KEY = re.compile(r"\b(?:[CDG]\w+:\d+\.\d+|task:[UW]|asked:)")
_TEXTS = ("subtitle", "text", "body", "subtext", "description", "details", "output", "author_name")
_SINGLE = ("hero_image", "accessory", "element")
_SEVERAL = ("blocks", "child_blocks", "elements", "tasks", "sources", "actions")


class Blocks(Markup):
    def blocks(self, blocks: list[dict[str, Any]]) -> str:
        return joined((self._block(block, 0) for block in blocks), "\n\n")

    def _block(self, block: Node, depth: int) -> str:
        if is_own(block):
            return ""
        match kind := string(block, "type"):
            case _ if depth > MAX_DEPTH:
                return trace(kind)
            case "actions" | "context_actions" | "context":
                return joined((self._block(b, depth + 1) for b in nodes(block, "elements")), " ")
            case "mrkdwn" | "plain_text" | "raw_text":
                return self._text(block)
            case "markdown":
                return self.markdown(string(block, "text"))
            case "rich_text":
                return self.rich(block)
            case "header":
                title, level = self._text(block.get("text")), count(block, "level")
                return title and f"{'#' * (level if 0 < level <= 6 else 2)} {title}"
            case "divider":
                return "---"
            case "table" | "data_table":
                return joined([self._text(block.get("caption")), self._table(block)], "\n\n")
            case "data_visualization":
                return _chart(self._text(block.get("title")), child(block, "chart"))
            case "image":
                about = self._text(block.get("title")) or string(block, "alt_text")
                return trace("image", link(string(child(block, "slack_file"), "id"), about))
            case "url":
                return link(string(block, "url"), string(block, "text"))
            case "call":
                call = child(child(block, "call"), "v1")
                return trace("call", link(string(call, "join_url"), string(call, "name")))
            case _ if "action_id" in block or "options" in block or kind.endswith("button"):
                return self._control(block, kind)
        return self._parts(block, depth + 1)

    def _parts(self, block: Node, depth: int) -> str:
        """A section, a card, a container, a plan, or a kind that is newer than this code."""
        title = self._text(block.get("rich_text_title") or block.get("title") or block.get("label"))
        title = link(string(block, "title_url") or string(block, "video_url"), title)
        if state := string(block, "status") or string(block, "level"):
            title = joined([trace(state), title], " ")
        texts = map(self._text, [*map(block.get, _TEXTS), *nodes(block, "fields")])
        inner = [each for key in _SINGLE if (each := child(block, key))]
        inner += [each for key in _SEVERAL for each in nodes(block, key)]
        inner += _grid(block)
        said = joined([title, *texts, *(self._block(each, depth) for each in inner)])
        fallback = self._text(block.get("fallback")) or string(block, "name")
        return said or trace(string(block, "type"), fallback)

    def _control(self, control: Node, kind: str) -> str:
        def labelled(node: Node) -> str:
            return link(string(node, "url"), self._text(node.get("text")))

        groups = [control, *nodes(control, "option_groups")]
        options = joined((labelled(o) for each in groups for o in nodes(each, "options")), ", ")
        chosen = map(
            labelled, [child(control, "initial_option"), *nodes(control, "initial_options")]
        )
        typed = (string(control, f"initial_{key}") for key in ("value", "date", "time"))
        value = joined([*chosen, *typed], ", ")
        label = labelled(control) or self._text(control.get("placeholder"))
        return trace(kind, joined([label, options, value and f"set to {value}"], "; "))

    def _text(self, node: object) -> str:
        if isinstance(node, str):
            return self.mrkdwn(node)
        if isinstance(node, dict) and node.get("type") == "rich_text":
            return self.rich(node)
        text = string(node, "text")
        return self.mrkdwn(text) if string(node, "type") == "mrkdwn" else unescape(text)

    def _table(self, block: Node) -> str:
        rows = [
            [self._cell(cell) for cell in row]
            for row in items(block, "rows")
            if isinstance(row, list)
        ]
        width = max(map(len, rows), default=0)
        if not width:
            return ""
        rows[:1] = [rows[0] + [""] * (width - len(rows[0])), ["---"] * width]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    def _cell(self, cell: object) -> str:
        if isinstance(cell, dict) and cell.get("type") == "rich_text":
            text = self.rich(cell)
        else:
            text = string(cell, "text") or string(cell, "value")
        return " ".join(text.split("\n")).replace("|", "\\|")


def is_own(block: Node) -> bool:
    action = string(block, "action_id")
    value = string(block, "value") or string(child(block, "positive_button"), "value")
    if action in _OWN_ACTIONS and _TURN_KEY.search(value):
        return True
    return any(id.startswith(OWN_BLOCK_PREFIX) for id in (action, string(block, "block_id")))


def _grid(block: Node) -> list[Node]:
    """The cells of a layout, row by row."""
    rows = (row if isinstance(row, list) else [row] for row in items(block, "rows"))
    return [cell for row in rows for cell in row if isinstance(cell, dict)]


def _chart(title: str, chart: Node) -> str:
    def points(holder: Node, key: str) -> str:
        pairs = ((string(each, "label"), string(each, "value")) for each in nodes(holder, key))
        return joined((joined(pair, " ") for pair in pairs), ", ")

    series = (f"{string(each, 'name')}: {points(each, 'data')}" for each in nodes(chart, "series"))
    heading = trace(f"{string(chart, 'type')} chart".strip(), title)
    return joined([heading, points(chart, "segments"), *series])
