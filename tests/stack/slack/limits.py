"""What Slack accepts in a message. Where reports differ, the strictest reading holds."""

from markdown_it import MarkdownIt

from tests.stack.slack.message import controls, texts

UPDATE_BYTES, POST_CHARACTERS, STREAM_BYTES = 4_000, 4_000, 10_600
MARKDOWN_BYTES, ALL_BLOCKS_BYTES, BLOCKS = 12_000, 13_200, 50
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
_OWN_BLOCK = {"heading_open", "hr", "table_open", "fence", "bullet_list_open", "ordered_list_open"}
_KINDS = {"markdown", "section", "header", "context", "divider", "image", "rich_text", "table"}


class Refusal(Exception):
    """Becomes `{"ok": false, "error": code}`."""

    def __init__(self, code, why="", **extra):
        super().__init__(code, why)
        self.body = {"ok": False, "error": code, **extra}
        if why:
            self.body["response_metadata"] = {"messages": [f"[ERROR] {why}"]}


def require(condition, code, why=""):
    if not condition:
        raise Refusal(code, why)


def size(text):
    return len(text.encode(errors="surrogatepass"))


def check_blocks(blocks):
    try:
        _check_blocks(blocks)
    except (AttributeError, KeyError, TypeError) as error:
        raise Refusal("invalid_blocks", f"malformed: {error!r}") from error


def _check_blocks(blocks):
    for block in blocks:
        _check_block(block)
    ids = [block["block_id"] for block in blocks if "block_id" in block]
    _valid(len(ids) == len(set(ids)) and all(0 < len(id) <= 255 for id in ids), "block_id")
    actions = [each["action_id"] for b in blocks for each in controls(b) if "action_id" in each]
    _valid(len(actions) == len(set(actions)), "action_id is not unique")
    markdown = [block["text"] for block in blocks if block["type"] == "markdown"]
    require(sum(map(size, markdown)) <= MARKDOWN_BYTES, "msg_too_long")
    require(sum(map(size, texts(blocks))) <= ALL_BLOCKS_BYTES, "msg_blocks_too_long")
    kinds = [kind for block in blocks for kind in _expanded(block)]
    _valid(len(kinds) <= BLOCKS, f"no more than {BLOCKS} items allowed")
    _valid(kinds.count("table") <= 1, "only one table allowed")


def _expanded(block):
    """The blocks that Slack makes of this one: a run of prose is one, and so is anything else."""
    if block["type"] != "markdown":
        return [block["type"]]
    kinds, rows, cells = [], 0, 0
    for token in _PARSER.parse(block["text"]):
        rows += token.type == "tr_open"
        cells += token.type == "th_open"
        if token.type in ("heading_open", "hr", "table_open") or (
            token.level == 0 and token.type in _OWN_BLOCK
        ):
            kinds.append(token.type.removesuffix("_open"))
        elif token.level == 0 and token.nesting >= 0 and kinds[-1:] != ["prose"]:
            kinds.append("prose")
    _valid(kinds.count("table") > 1 or (rows <= 100 and cells <= 20), "the table is too large")
    return kinds


def _check_block(block):
    match block["type"]:
        case "markdown":
            _valid(block["text"].strip(), "markdown must not be empty")
        case "section":
            fields = block.get("fields", [])
            _valid(
                ("text" in block or fields) and len(fields) <= 10, "section needs text or fields"
            )
            if "text" in block:
                _check_text(block["text"], 3000)
            for each in fields:
                _check_text(each, 2000)
        case "header":
            _check_text(block["text"], 150, plain=True)
        case "context":
            _valid(0 < len(block["elements"]) <= 10, "context takes 1 to 10 elements")
            for each in block["elements"]:
                if each["type"] != "image":
                    _check_text(each, 3000)
        case "actions":
            _valid(0 < len(block["elements"]) <= 25, "actions takes 1 to 25 elements")
        case "context_actions":
            _valid(0 < len(block["elements"]) <= 5, "context_actions takes 1 to 5 elements")
        case "table":
            rows = block["rows"]
            _valid(0 < len(rows) <= 100 and max(map(len, rows)) <= 20, "the table is too large")
        case "rich_text":
            _valid(block["elements"] and all(texts(block)), "rich text must not be empty")
        case other:
            _valid(other in _KINDS, f"unsupported type: {other}")
    for control in controls(block):
        _check_control(control, block["type"])


def _check_control(control, inside):
    small = control["type"] in ("feedback_buttons", "icon_button")
    _valid(small == (inside == "context_actions"), f"{control['type']} is not for {inside}")
    _valid(0 < len(control.get("action_id", "-")) <= 255, "action_id")
    buttons = [control] if control["type"] == "button" else []
    if control["type"] == "feedback_buttons":
        buttons = [control["positive_button"], control["negative_button"]]
        _valid(all("value" in each for each in buttons), "feedback buttons need a value")
    for button in buttons:
        _check_text(button["text"], 75, plain=True)
        _valid(0 < len(button.get("value", "-")) <= 2000, "value takes 1 to 2000 characters")
        _valid(button.get("style", "primary") in ("primary", "danger"), "style")


def _check_text(text, limit, plain=False):
    _valid(text["type"] == "plain_text" or (text["type"] == "mrkdwn" and not plain), "text type")
    _valid(0 < len(text["text"]) <= limit, f"text takes 1 to {limit} characters")


def _valid(condition, why):
    require(condition, "invalid_blocks", why)
