"""What `/ai` says. `{ai}` is what a command begins with: `/ai ` in Slack, `/` in the terminal."""

# A command's arguments, and what it does.
_USAGE = {
    "chat": (
        "<question>",
        "Ask, and get the answer in your own conversation with me",
        "질문하고 저와의 1:1 대화에서 답을 받습니다",
    ),
    "image": ("<description>", "Have a picture drawn there", "1:1 대화에서 그림을 그려 드립니다"),
    "retry": ("", "Answer your latest question again", "마지막 질문에 다시 답합니다"),
    "reset": ("", "Forget the conversation", "대화를 잊고 새로 시작합니다"),
    "history": ("[page]", "Show the remembered conversation", "기억하고 있는 대화를 봅니다"),
    "add": ("user|assistant <text>", "Add a message to it", "대화에 메시지를 추가합니다"),
    "delete": ("<number>", "Delete a message from it", "대화에서 메시지를 지웁니다"),
    "system": ("[text|clear]", "Show or set my instructions", "봇이 따를 지침을 보거나 바꿉니다"),
    "set": (
        "[key [value|clear]|clear]",
        "Show or change the model, the language, picture defaults and more",
        "모델, 언어, 그림 기본값 등의 설정을 보거나 바꿉니다",
    ),
    "agent": ("[on|off]", "Turn tools on or off", "도구 사용을 켜거나 끕니다"),
    "models": ("[page]", "List the models to pick from", "고를 수 있는 모델을 봅니다"),
    "ref": (
        "list|add [type] [fidelity] [strength] [label]|remove <number>|clear",
        "Save reference pictures for drawing",
        "그림을 그릴 때 참고할 이미지를 관리합니다",
    ),
    "memos": ("[page|delete <key>]", "List or delete memos", "메모를 보거나 삭제합니다"),
    "tasks": (
        "[page|cancel <id>|resume <id>]",
        "Show, cancel or resume your scheduled tasks",
        "내 예약 작업을 보거나 취소, 재개합니다",
    ),
    "connect": ("[system]", "Sign in to a company system", "사내 시스템에 로그인합니다"),
    "disconnect": ("<system>", "Sign out of it", "사내 시스템에서 로그아웃합니다"),
    "usage": ("[page]", "Show the tokens and pictures used", "토큰과 그림 사용량을 봅니다"),
    "forget": ("", "Erase what is stored about you", "나에 대해 저장된 내용을 모두 지웁니다"),
    "logs": ("[count|failed]", "Admins: show recent turns", "관리자용: 최근 처리 기록을 봅니다"),
    "debug": (
        "[on|off]",
        "Admins: turn debug logging on or off",
        "관리자용: 디버그 로그를 켜거나 끕니다",
    ),
    "help": ("[command]", "Show the commands", "명령어 목록을 봅니다"),
}

_SAID = {
    # Any command.
    "help.slack": (
        "To ask something, mention me or send me a direct message.\n"
        "In a thread, mention me and write /reset, or / and any other command.\n"
        "Settings made in a direct message are yours alone. In a channel they apply to the "
        "channel, and only an admin can change them.",
        "저를 멘션하거나 DM을 보내 질문하세요.\n"
        "스레드에서는 저를 멘션한 뒤 /reset처럼 명령어를 입력하면 됩니다.\n"
        "DM에서 바꾼 설정은 내 DM에만 적용됩니다. 채널 설정은 그 채널 전체에 적용되며 "
        "관리자만 바꿀 수 있습니다.",
    ),
    "welcome": (
        "/help lists the commands, Ctrl+C stops an answer, and Ctrl+D ends.",
        "명령어 목록은 /help, 답변 중단은 Ctrl+C, 종료는 Ctrl+D입니다.",
    ),
    "help.terminal": (
        "Type a question, or one of these. /ref add takes a picture's path first.",
        "질문이나 아래 명령어를 입력하세요. /ref add 바로 뒤에는 이미지 경로를 적습니다.",
    ),
    "unknown": (
        'There is no command "{name}". The nearest is {near}; {ai}help lists them all.',
        '"{name}" 명령어는 없습니다. 가장 비슷한 것은 {near}입니다. 전체 목록: {ai}help',
    ),
    "misused": ("Use it like this:", "이렇게 입력해 주세요:"),
    "needs_admin": ("Only an admin can use this command.", "관리자만 쓸 수 있는 명령어입니다."),
    "channel_needs_admin": (
        "Only an admin can change a channel's settings. You can change your own in a direct "
        "message with me.",
        "채널 설정은 관리자만 바꿀 수 있습니다. 내 설정은 저와의 DM에서 바꿀 수 있습니다.",
    ),
    "too_long": (
        "That is {length:,} characters, and the limit is {limit:,}. Nothing was saved.",
        "{limit:,}자까지 쓸 수 있는데 {length:,}자여서 저장하지 않았습니다.",
    ),
    "page": (
        "Page {number} of {count}. For another: {ai}{command} <page>",
        "전체 {count}쪽 중 {number}쪽입니다. 다른 쪽 보기: {ai}{command} <쪽 번호>",
    ),
    "no_page": ("Give a page from 1 to {count}.", "쪽 번호는 1부터 {count}까지입니다."),
    "scope.slack": ("your direct messages", "내 DM"),
    "scope.terminal": ("this terminal", "이 터미널"),
    "scope.channel": ("this channel", "이 채널"),
    # The conversation.
    "draw": ("Draw this picture: {description}", "이 그림을 그려 줘: {description}"),
    "you_asked": ("You asked: {question}", "보내신 질문: {question}"),
    "asked": ("I will answer in our direct messages.", "DM으로 답변드리겠습니다."),
    "no_direct_messages": (
        "Direct messages with me are turned off. Mention me in a channel instead.",
        "DM 사용이 꺼져 있습니다. 채널에서 저를 멘션해 질문해 주세요.",
    ),
    "no_conversation": (
        "Each thread is a conversation of its own, so use this inside the thread.",
        "대화는 스레드마다 따로 기억합니다. 해당 스레드 안에서 입력해 주세요.",
    ),
    "thread_not_editable": (
        "I read a thread from Slack each time, so it cannot be edited here. Edit or delete your "
        "message in Slack, or mention me with /reset.",
        "스레드는 매번 Slack에서 다시 읽기 때문에 명령어로 고칠 수 없습니다. Slack에서 메시지를 "
        "수정하거나 삭제하세요. 새로 시작하려면 저를 멘션하고 /reset을 입력하세요.",
    ),
    "reset.slack": (
        "I have forgotten our direct-message conversation. To reset a thread, mention me there "
        "with /reset.",
        "DM 대화를 초기화했습니다. 스레드는 그 안에서 저를 멘션하고 /reset을 입력하면 됩니다.",
    ),
    "reset.terminal": ("I have forgotten our conversation.", "대화를 초기화했습니다."),
    "reset.thread": (
        "I have forgotten this thread up to here.",
        "이 스레드의 지금까지 내용을 잊고 새로 시작합니다.",
    ),
    "history": (
        "What I remember of your own conversation with me, newest first. Long messages are cut.",
        "저와의 1:1 대화에서 기억하는 내용입니다(최신순). 긴 메시지는 앞부분만 표시합니다.",
    ),
    "history.thread": (
        "What I know of this thread, newest first. Long messages are cut.",
        "이 스레드에서 기억하는 내용입니다(최신순). 긴 메시지는 앞부분만 표시합니다.",
    ),
    "history.empty": ("I remember nothing of this conversation.", "기억하고 있는 대화가 없습니다."),
    "history.changed": (
        "The conversation has just changed, so nothing was deleted. Look at {ai}history again.",
        "방금 대화가 바뀌어 지우지 않았습니다. {ai}history 명령어로 다시 확인해 주세요.",
    ),
    "no_message": (
        "Give a number from 1 to {count}, as {ai}history shows them.",
        "{ai}history에 나오는 1부터 {count}까지의 번호를 입력해 주세요.",
    ),
    "added": ("Added to the conversation:", "대화에 추가했습니다:"),
    "deleted": (
        "Deleted from my memory. Later messages have new numbers.",
        "기억에서 지웠습니다. 그 뒤의 메시지는 번호가 하나씩 당겨집니다.",
    ),
    # Settings.
    "system": ("Instructions for {scope}:", "{scope}의 지침:"),
    "system.none": ("There are no instructions for {scope}.", "{scope}에 설정된 지침이 없습니다."),
    "system.set": ("Saved the instructions for {scope}:", "{scope}의 지침을 저장했습니다:"),
    "system.cleared": ("Cleared the instructions for {scope}.", "{scope}의 지침을 지웠습니다."),
    "agent.on": ("Tools are on in {scope}.", "{scope}에서 도구를 사용합니다."),
    "agent.off": (
        "Tools are off in {scope}: no search, files or drawing.",
        "{scope}에서 검색, 파일 읽기, 그림 그리기 등의 도구를 사용하지 않습니다.",
    ),
    "settings": ("Settings for {scope}:", "{scope}의 설정:"),
    "set.saved": ("Saved for {scope}:", "{scope}의 설정을 저장했습니다:"),
    "set.unset": ("(default)", "(기본값)"),
    "set.default": ("{value} (default)", "{value} (기본값)"),
    "set.unknown": (
        'There is no setting "{name}". The nearest is {near}; {ai}set lists them all.',
        '"{name}" 설정은 없습니다. 가장 비슷한 것은 {near}입니다. 전체 목록: {ai}set',
    ),
    "set.refused": (
        "Not saved: {name} takes {accepts}.",
        "저장하지 않았습니다. {name}에 쓸 수 있는 값: {accepts}",
    ),
    "accepts.model": ("one of the choices in {ai}models", "{ai}models에서 고를 수 있는 모델"),
    "accepts.temperature": ("a number from 0 to 2", "0부터 2까지의 수"),
    "accepts.top_p": ("a number from 0 to 1", "0부터 1까지의 수"),
    "accepts.max_tokens": (
        "a whole number from {tokens[0]} to {tokens[1]:,}",
        "{tokens[0]}부터 {tokens[1]:,}까지의 정수",
    ),
    "accepts.language": ("ko, en or auto", "ko, en, auto"),
    "accepts.thinking": ("on or off", "on, off"),
    "accepts.image_size": (
        "a ratio such as 16:9, or a size such as 1024x1536",
        "16:9 같은 비율이나 1024x1536 같은 크기",
    ),
    "accepts.image_steps": (
        "a whole number from {steps[0]} to {steps[1]}",
        "{steps[0]}부터 {steps[1]}까지의 정수",
    ),
    "models": (
        "● is in use here. Pick one marked ○ with {ai}set model <name>.",
        "●는 지금 쓰는 모델입니다. ○ 표시된 모델은 {ai}set model <이름> 명령어로 고를 수 있습니다.",
    ),
    "models.offered": (
        "{provider} offers these; ALLOWED_MODELS lets people pick them:",
        "{provider} 제공 모델(ALLOWED_MODELS에 추가하면 고를 수 있습니다):",
    ),
    "models.unlisted": (
        "{provider} did not list its models ({cause}).",
        "{provider}의 모델 목록을 가져오지 못했습니다({cause}).",
    ),
    "ref": ("Reference pictures for {scope}:", "{scope}의 참고 이미지:"),
    "ref.none": (
        "There are no reference pictures for {scope}.",
        "{scope}에 저장된 참고 이미지가 없습니다.",
    ),
    "ref.full": (
        "Not saved: there is room for {limit} reference pictures. Remove one first.",
        "참고 이미지는 {limit}장까지 저장할 수 있습니다. 먼저 하나를 지워 주세요.",
    ),
    "ref.unknown": (
        "Give a number or a label that {ai}ref list shows.",
        "{ai}ref list에 나오는 번호나 이름을 입력해 주세요.",
    ),
    "ref.no_picture.slack": (
        "Attach the picture to a message that mentions me and says /ref add.",
        "메시지에 이미지를 첨부하고, 저를 멘션한 뒤 /ref add를 입력해 주세요.",
    ),
    "ref.no_picture.terminal": (
        "Give the path of an existing picture first: /ref add PATH",
        "이미지 파일의 경로를 먼저 적어 주세요: /ref add PATH",
    ),
    "ref.unreadable": ("Not saved: {cause}", "이미지를 열 수 없어 저장하지 않았습니다. {cause}"),
    "ref.options": (
        "The type is character&style, character or style. Fidelity and strength go from 0 to 1.",
        "type은 character&style, character, style 중 하나이고, fidelity와 strength는 0부터 "
        "1까지입니다.",
    ),
    # What is one's own.
    "memos": ("Your memos:", "내 메모:"),
    "memos.channel": ("Your memos in this channel:", "이 채널에 저장한 내 메모:"),
    "retry.request": ("Answer my last request again.", "마지막 요청에 다시 답해 줘."),
    "retry.begun": (
        "I am answering it again, in its thread.",
        "그 질문의 스레드에서 다시 답하겠습니다.",
    ),
    "retry.nothing": (
        "I have no question of yours here to answer again.",
        "여기에는 다시 답할 질문이 없습니다.",
    ),
    "memos.everyone": ("The memos in this channel:", "이 채널에 저장된 메모:"),
    "memos.deleted": ("Deleted the memo.", "메모를 삭제했습니다."),
    "memos.unknown": (
        "There is no such memo here. {ai}memos lists them.",
        "그런 메모가 없습니다. {ai}memos 명령으로 목록을 확인해 주세요.",
    ),
    "memos.not_yours": (
        "Only its author or an admin can delete that memo.",
        "이 메모는 작성자나 관리자만 삭제할 수 있습니다.",
    ),
    "memos.none": (
        "You have no memos. Ask me to remember something.",
        "저장된 메모가 없습니다. 기억해 둘 내용을 말씀해 주세요.",
    ),
    "memos.none.channel": (
        "You have no memos in this channel. In a direct message, this lists them all.",
        "이 채널에 저장한 메모가 없습니다. DM에서 입력하면 내 메모를 모두 볼 수 있습니다.",
    ),
    "tasks": (
        "Your scheduled tasks. To cancel one: {ai}tasks cancel <id>",
        "내 예약 작업입니다. 취소하려면: {ai}tasks cancel <id>",
    ),
    "tasks.channel": (
        "Your scheduled tasks in this channel. To cancel one: {ai}tasks cancel <id>",
        "이 채널의 내 예약 작업입니다. 취소하려면: {ai}tasks cancel <id>",
    ),
    "tasks.none": ("You have no scheduled tasks.", "예약 작업이 없습니다."),
    "tasks.none.channel": (
        "You have no scheduled tasks in this channel. In a direct message, this lists them all.",
        "이 채널에는 내 예약 작업이 없습니다. DM에서 입력하면 모두 볼 수 있습니다.",
    ),
    "tasks.unknown": (
        "You have no task with that id. {ai}tasks lists yours.",
        "그런 ID의 예약 작업이 없습니다. {ai}tasks 명령어로 확인해 주세요.",
    ),
    "tasks.cancelled": ("Cancelled task {id}.", "예약 작업({id})을 취소했습니다."),
    "tasks.resumed": ("Task {id} is active.", "예약 작업({id})이 일정대로 실행됩니다."),
    "forget.ask": (
        "Erase your own conversations with me, your settings, reference pictures, memos, "
        "scheduled tasks, sign-ins, open approvals and past usage? This cannot be undone.",
        "저와의 1:1 대화, 내 설정, 참고 이미지, 메모, 예약 작업, 연결한 계정, 승인 대기 중인 "
        "요청, 지난 사용량을 모두 지울까요? 되돌릴 수 없습니다.",
    ),
    "forget.prompt": ("Erase? [y/N] ", "지울까요? [y/N] "),
    "forget.done": ("I have erased what I stored about you.", "저장된 내용을 모두 지웠습니다."),
    "forget.kept": ("Nothing was erased.", "아무것도 지우지 않았습니다."),
    "forget.remains.slack": (
        "What remains: my memory of threads shared with others, until it expires; channels' "
        "settings; the messages and files in Slack itself; today's usage count; the time of each "
        "reset; and logs and backups, for as long as your company keeps them.",
        "남는 것: 다른 사람과 함께 쓴 스레드의 기억(만료될 때까지), 채널 설정, Slack에 올라간 "
        "메시지와 파일, 오늘의 사용량, 대화를 초기화한 시각, 회사의 보관 기간에 따른 로그와 백업.",
    ),
    "forget.remains.terminal": (
        "What remains: the files on disk, today's usage count, the time of the reset, and /logs.",
        "남는 것: 디스크에 저장된 파일, 오늘의 사용량, 대화를 초기화한 시각, /logs 기록.",
    ),
    # Usage and logs.
    "spent": (
        "Tokens today: {today.tokens:,} (limit: {tokens})\n"
        "Pictures today: {today.images:,} (limit: {images})\n"
        "Last {days} days: tokens {total.tokens:,}, pictures {total.images:,}\n"
        "The limits reset on {resets}.",
        "오늘 토큰: {today.tokens:,}개 (한도: {tokens})\n"
        "오늘 그림: {today.images:,}장 (한도: {images})\n"
        "최근 {days}일: 토큰 {total.tokens:,}개, 그림 {total.images:,}장\n"
        "한도는 {resets}에 초기화됩니다.",
    ),
    "spent.unlimited": ("none", "없음"),
    "spent.workspace": ("By person, over {days} days:", "최근 {days}일간 사람별 사용량:"),
    "spent.person": (
        "{name}: tokens {total.tokens:,} (today {today.tokens:,}), "
        "pictures {total.images:,} (today {today.images:,})",
        "{name}: 토큰 {total.tokens:,}개(오늘 {today.tokens:,}), "
        "그림 {total.images:,}장(오늘 {today.images:,})",
    ),
    "logs": (
        "Newest first: time ({zone}), outcome, duration, tools, feedback and request id.",
        "최신순: 시각({zone}), 결과, 걸린 시간, 도구, 피드백, 요청 ID",
    ),
    "logs.failed": (
        "Of the last {count} turns, {failed} failed.",
        "최근 요청 {count}건 중 {failed}건이 실패했습니다.",
    ),
    "logs.none": ("There are no recent turns.", "최근 처리 기록이 없습니다."),
    "logs.count": ("Give a count from 1 to {most}.", "개수는 1부터 {most}까지입니다."),
    "debug.on": (
        "Debug logging is on, and ends by itself within {minutes} minutes. Until then the logs "
        "may hold message text.",
        "디버그 로그가 켜져 있으며 {minutes}분 안에 저절로 꺼집니다. 그동안 로그에 메시지 내용이 "
        "남을 수 있습니다.",
    ),
    "debug.off": ("Debug logging is off.", "디버그 로그가 꺼져 있습니다."),
}

NOTICES: dict[str, tuple[str, str]] = {
    "button.forget": ("Erase everything", "모두 지우기"),
    "button.keep": ("Cancel", "취소"),
    **{f"command.{key}": pair for key, pair in _SAID.items()},
    **{
        f"command.usage.{name}": (f"{form}\n    {english}", f"{form}\n    {korean}")
        for name, (arguments, english, korean) in _USAGE.items()
        for form in [f"{{ai}}{name} {arguments}".rstrip()]
    },
}
