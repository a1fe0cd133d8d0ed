"""What Slack accepts in a message or a view. Where reports differ, the strictest reading holds."""

from markdown_it import MarkdownIt

from tests.stack.slack.message import controls, nested, own_controls, texts

UPDATE_BYTES, POST_CHARACTERS, STREAM_BYTES = 4_000, 4_000, 10_600
MARKDOWN_BYTES, ALL_BLOCKS_BYTES, BLOCKS = 12_000, 13_200, 50
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
_OWN_BLOCK = {"heading_open", "hr", "table_open", "fence", "bullet_list_open", "ordered_list_open"}
TASK_STATES = ("pending", "in_progress", "complete", "error")
_ANYWHERE = {"section", "header", "context", "divider", "image", "rich_text", "actions", "card"}
_KINDS = {
    "message": _ANYWHERE
    | {"markdown", "context_actions", "table", "data_table", "data_visualization"}
    | {"plan", "task_card", "container", "carousel"}
    | {"input"},  # once refused there; see github.com/slackapi/bolt-python/issues/942
    "home": _ANYWHERE | {"input"},
    "modal": _ANYWHERE | {"input", "alert"},
}
_OPTIONS = {
    "static_select": 100,
    "multi_static_select": 100,
    "radio_buttons": 10,
    "checkboxes": 10,
    "overflow": 5,
}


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


def check_blocks(blocks, surface="message"):
    try:
        _check_blocks(blocks, surface)
    except (AttributeError, KeyError, TypeError) as error:
        raise Refusal("invalid_blocks", f"malformed: {error!r}") from error


def _check_blocks(blocks, surface):
    every = [each for block in blocks for each in nested(block)]
    for block in every:
        _valid(block["type"] in _KINDS[surface], f"unsupported type: {block['type']}")
        _check_block(block)
    ids = [block["block_id"] for block in every if "block_id" in block]
    _valid(len(ids) == len(set(ids)) and all(0 < len(id) <= 255 for id in ids), "block_id")
    # Slack asks this of each block. In a message, a test finds a button by its id alone.
    for group in [blocks] if surface == "message" else [[block] for block in blocks]:
        actions = [each["action_id"] for b in group for each in controls(b) if "action_id" in each]
        _valid(len(actions) == len(set(actions)), "action_id is not unique")
    if surface != "message":
        _valid(len(blocks) <= 100, "no more than 100 items allowed")
        return
    markdown = [block["text"] for block in blocks if block["type"] == "markdown"]
    require(sum(map(size, markdown)) <= MARKDOWN_BYTES, "msg_too_long")
    require(sum(map(size, texts(blocks))) <= ALL_BLOCKS_BYTES, "msg_blocks_too_long")
    kinds = [kind for block in blocks for kind in _expanded(block)]
    _valid(len(kinds) <= BLOCKS, f"no more than {BLOCKS} items allowed")
    _valid(kinds.count("table") <= 1, "only one table allowed")
    _valid(kinds.count("data_visualization") <= 2, "only two charts allowed")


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
                check_text(block["text"], 3000)
            for each in fields:
                check_text(each, 2000)
        case "header":
            check_text(block["text"], 150, plain=True)
        case "context":
            _valid(0 < len(block["elements"]) <= 10, "context takes 1 to 10 elements")
            for each in block["elements"]:
                if each["type"] != "image":
                    check_text(each, 3000)
        case "actions":
            _valid(0 < len(block["elements"]) <= 25, "actions takes 1 to 25 elements")
        case "context_actions":
            _valid(0 < len(block["elements"]) <= 5, "context_actions takes 1 to 5 elements")
        case "table":
            _check_rows(block["rows"], 100, 10_000)
        case "data_table":
            _valid(block["caption"] and 1 <= block.get("page_size", 5) <= 100, "caption, page_size")
            _check_rows(block["rows"], 201, 20_000)
        case "data_visualization":
            _check_chart(block["title"], block["chart"])
        case "image":
            _valid(block["alt_text"] and ("image_url" in block) != ("slack_file" in block), "image")
        case "task_card":
            _check_task(block)
        case "plan":
            _valid(isinstance(block["title"], str) and block["title"], "title is a bare string")
            ids = [_check_task(each) for each in block.get("tasks", [])]
            _valid(len(ids) == len(set(ids)) <= 50, "a plan takes 50 tasks, each with its own id")
        case "container":
            _check_container(block)
        case "card":
            for name, limit in [("title", 150), ("subtitle", 150), ("body", 200), ("subtext", 200)]:
                if name in block:
                    check_text(block[name], limit)
            _valid(len(block.get("actions", [])) <= 3, "a card takes 3 actions")
        case "carousel":
            kinds = [each["type"] for each in block["elements"]]
            _valid(set(kinds) == {"card"} and len(kinds) <= 10, "a carousel takes 1 to 10 cards")
        case "alert":
            check_text(block["text"], 200)
        case "input":
            check_text(block["label"], 2000, plain=True)
            _valid(block["element"]["type"] not in ("button", "overflow"), "that is no input")
        case "rich_text":
            _valid(block["elements"] and all(texts(block)), "rich text must not be empty")
    for control in own_controls(block):
        _check_control(control, block["type"])


def _check_rows(rows, most, characters):
    _valid(0 < len(rows) <= most and max(map(len, rows)) <= 20, "the table is too large")
    _valid(sum(map(len, texts(rows))) <= characters, "the table has too much text")
    cells = [cell for row in rows for cell in row]
    _valid(all(each["type"] != "raw_text" or each["text"] for each in cells), "an empty cell")


def _check_chart(title, chart):
    _valid(isinstance(title, str) and 0 < len(title) <= 50, "title takes 1 to 50 characters")
    _valid(chart["type"] in ("pie", "bar", "area", "line"), "chart type")
    _valid(0 < len(chart["segments" if chart["type"] == "pie" else "series"]) <= 12, "1 to 12")
    if chart["type"] != "pie":
        count = len(chart["axis_config"]["categories"])
        whole = all(len(each["data"]) == count for each in chart["series"])
        _valid(whole and count <= 20, "one point for each of up to 20 categories")


def _check_task(task):
    _valid(isinstance(task["title"], str) and task["title"], "title is a bare string")
    _valid(task["task_id"] and task["status"] in TASK_STATES, "task_id, status")
    for name in task.keys() & {"details", "output"}:
        _valid(task[name]["type"] == "rich_text", f"{name} is one rich_text block")
        _check_block(task[name])
    for source in task.get("sources", []):
        _valid(source["type"] == "url" and source["url"] and source["text"], "source")
    return task["task_id"]


def _check_container(block):
    children = [each["type"] for each in block["child_blocks"]]
    _valid(0 < len(children) <= 10, "a container takes 1 to 10 blocks")
    # Slack is not known to take these in a container.
    _valid(not {"container", "markdown", "plan"} & set(children), "not for a container")
    if "rich_text_title" not in block:
        check_text(block["title"], 150, plain=True)
    if "subtitle" in block:
        check_text(block["subtitle"], 150)
    _valid(block.get("is_collapsible") or not block.get("default_collapsed"), "is_collapsible")


def _check_control(control, inside):
    small = control["type"] in ("feedback_buttons", "icon_button")
    _valid(small == (inside == "context_actions"), f"{control['type']} is not for {inside}")
    _valid(0 < len(control.get("action_id", "-")) <= 255, "action_id")
    _valid(not control["type"].endswith("_input") or inside == "input", "needs an input block")
    if "placeholder" in control:
        check_text(control["placeholder"], 150, plain=True)
    longest = control.get("max_length", 3000)
    _valid(len(control.get("initial_value", "")) <= longest <= 3000, "initial_value, max_length")
    if control["type"] in _OPTIONS:
        _check_options(control)
    buttons = [control] if control["type"] == "button" else []
    if control["type"] == "feedback_buttons":
        buttons = [control["positive_button"], control["negative_button"]]
        _valid(all("value" in each for each in buttons), "feedback buttons need a value")
    for button in buttons:
        check_text(button["text"], 75, plain=True)
        _valid(0 < len(button.get("value", "-")) <= 2000, "value takes 1 to 2000 characters")
        _valid(button.get("style", "primary") in ("primary", "danger"), "style")


def _check_options(control):
    options = control["options"]
    _valid(0 < len(options) <= _OPTIONS[control["type"]], "too many options, or none")
    for option in options:
        check_text(option["text"], 75, plain=control["type"].endswith(("select", "overflow")))
        _valid(0 < len(option["value"]) <= 150, "an option's value takes 1 to 150 characters")
    chosen = [*control.get("initial_options", []), *filter(None, [control.get("initial_option")])]
    _valid(all(each in options for each in chosen), "the initial option must be one of the options")


def check_text(text, limit, plain=False):
    _valid(text["type"] == "plain_text" or (text["type"] == "mrkdwn" and not plain), "text type")
    _valid(0 < len(text["text"]) <= limit, f"text takes 1 to {limit} characters")


def _valid(condition, why):
    require(condition, "invalid_blocks", why)
