"""What is said around an answer."""

NOTICES: dict[str, tuple[str, str]] = {
    # While there is nothing to show. `status.<tool>` is optional for a tool.
    "status.thinking": ("Thinking...", "생각하는 중..."),
    "status.calling": ("Calling {tool}", "{tool} 호출 중"),
    "status.search_web": ("Searching the web...", "웹 검색 중..."),
    "status.search_knowledge": ("Searching the knowledge base...", "지식 베이스 검색 중..."),
    "status.fetch_webpage": ("Reading the page...", "웹 페이지 확인 중..."),
    "status.fetch_thread_history": ("Reading the thread...", "스레드 확인 중..."),
    "status.read_history": ("Reading the channel...", "채널 확인 중..."),
    "status.search_slack": ("Searching Slack...", "Slack 검색 중..."),
    "status.read_attached_document": ("Reading the file...", "파일 확인 중..."),
    "status.read_attached_images": ("Looking at the picture...", "이미지 확인 중..."),
    "status.generate_image": ("Drawing...", "이미지 생성 중..."),
    "status.create_canvas": ("Writing the canvas...", "캔버스 작성 중..."),
    "status.python_exec": ("Running Python...", "Python 실행 중..."),
    "status.create_file": ("Writing the file...", "파일 작성 중..."),
    "status.get_current_time": ("Checking the time...", "현재 시각 확인 중..."),
    "status.list_channels": ("Looking for channels...", "채널 검색 중..."),
    "status.get_member_info": ("Looking up a person...", "프로필 확인 중..."),
    "status.save_memo": ("Saving a memo...", "메모 저장 중..."),
    "status.read_memo": ("Reading memos...", "메모 확인 중..."),
    "status.delete_memo": ("Deleting a memo...", "메모 삭제 중..."),
    "status.schedule_task": ("Scheduling...", "작업 예약 중..."),
    "status.list_tasks": ("Checking the scheduled tasks...", "예약 작업 확인 중..."),
    "status.cancel_task": ("Cancelling a task...", "예약 취소 중..."),
    "status.post_message": ("Preparing a message...", "메시지 준비 중..."),
    "status.stay_silent": ("Thinking...", "생각하는 중..."),
    # The checklist of a long turn, and notifications.
    "steps.working": ("Working on it...", "작업 중..."),
    "steps.one": ("1 step", "작업 과정 1단계"),
    "steps.done": ("{count} steps", "작업 과정 {count}단계"),
    "steps.earlier": ("Earlier steps: {count}", "이전 {count}단계"),
    "answering": ("Answering: {question}", "답변 중: {question}"),
    "answering.unnamed": ("Answering your message", "답변을 작성하고 있습니다"),
    "mentioned": ("{people}: you are mentioned above.", "{people} 님, 위 답변에서 언급되었습니다."),
    # How a turn ended.
    "request_id": ("(request id: {id})", "(요청 ID: {id})"),
    "stopped": ("Stopped.", "답변을 중단했습니다."),
    "timeout": (
        "I ran out of time, so this is unfinished. Ask me to go on, or ask for less at once.",
        "시간이 부족해 답변을 마치지 못했습니다. 이어서 해 달라고 하거나 질문을 나눠 주세요.",
    ),
    "truncated": (
        "The answer reached the output limit, so it is unfinished. Ask me to go on.",
        "출력 한도에 도달해 답변이 끊겼습니다. 이어서 해 달라고 말씀해 주세요.",
    ),
    "read_part": (
        "I could read only part of those messages, so this may leave something out.",
        "메시지의 일부만 읽을 수 있어서 빠진 내용이 있을 수 있습니다.",
    ),
    "searched_part": (
        "I could search only part of Slack's history, so this may leave something out.",
        "Slack 기록의 일부만 검색할 수 있어서 빠진 내용이 있을 수 있습니다.",
    ),
    "fallback": (
        "Answered by {model}, because the usual model was unavailable.",
        "기본 모델을 쓸 수 없어 {model} 모델이 대신 답했습니다.",
    ),
    "failed": (
        "Something went wrong on my side. Please ask again; if it keeps happening, tell an admin.",
        "처리 중에 문제가 생겼습니다. 다시 질문해 주세요. 계속되면 관리자에게 알려 주세요.",
    ),
    "gave_up": (
        "I could not finish this, even after retrying. Please try again.",
        "여러 번 시도했지만 처리하지 못했습니다. 다시 시도해 주세요.",
    ),
    "undeliverable": (
        "I could not post my answer here ({code}). Invite me, or ask in a direct message.",
        "여기에는 답변을 올릴 수 없습니다({code}). 저를 초대하거나 DM으로 질문해 주세요.",
    ),
    "throttled": (
        "You have as many requests running as you may ({limit}). Ask again when one has finished.",
        "이미 요청 {limit}건을 처리하고 있습니다. 하나가 끝난 뒤에 다시 질문해 주세요.",
    ),
    "over_budget": (
        "You have used today's {limit:,} tokens. The limit resets on {resets}.",
        "오늘 쓸 수 있는 토큰 {limit:,}개를 모두 사용했습니다. 한도는 {resets}에 초기화됩니다.",
    ),
    "not_allowed": (
        "I am not available to you here. An admin can change that.",
        "여기서는 이 봇을 사용할 수 없습니다. 필요하면 관리자에게 문의해 주세요.",
    ),
    "no_storage": (
        "My storage is unavailable just now, so nothing was done. Please try again shortly.",
        "지금은 저장소에 연결할 수 없어 처리하지 못했습니다. 잠시 후 다시 시도해 주세요.",
    ),
    "no_memory": (
        "My storage is unavailable, so I will not remember this.",
        "저장소에 연결할 수 없어 이번 대화는 기억하지 못합니다.",
    ),
    # One for each `Fault`.
    "model.auth": (
        "The provider of {model} refused my credentials. Ask an admin to check the key or role.",
        "{model} 제공자가 인증을 거부했습니다. 관리자에게 API 키나 권한 확인을 요청해 주세요.",
    ),
    "model.quota": (
        "The account for {model} has no credit left. Please tell an admin.",
        "{model} 계정의 크레딧이 소진되었습니다. 관리자에게 알려 주세요.",
    ),
    "model.rate_limit": (
        "The model is getting too many requests. Please ask again in a minute.",
        "모델에 요청이 몰리고 있습니다. 1분쯤 뒤에 다시 질문해 주세요.",
    ),
    "model.outage": (
        "The model is not responding. Please ask again in a few minutes.",
        "모델이 응답하지 않습니다. 몇 분 뒤에 다시 질문해 주세요.",
    ),
    "model.unknown_model": (
        "The model {model} is unknown or retired. Choose a current one with {setting}.",
        "{model} 모델이 없거나 서비스가 종료되었습니다. {setting} 설정을 바꿔 주세요.",
    ),
    "model.wrong_path": (
        "The server of {model} has no such path. Check its base URL, which usually ends in /v1.",
        "{model} 서버에 해당 경로가 없습니다. BASE_URL 설정을 확인해 주세요. 보통 /v1로 끝납니다.",
    ),
    "model.not_enabled": (
        "The account may not use {model} yet. Ask an admin to request access in the Bedrock "
        "console; Claude needs Anthropic's use-case form.",
        "이 계정은 아직 {model} 모델을 쓸 수 없습니다. 관리자에게 Bedrock 콘솔에서 사용 신청을 "
        "요청해 주세요. Claude는 Anthropic의 사용 사례 양식을 제출해야 합니다.",
    ),
    "model.overflow": (
        "This is more than the model can read at once. Send less, or start a new thread.",
        "모델이 한 번에 읽을 수 있는 분량을 넘었습니다. 내용을 줄이거나 새 스레드를 열어 주세요.",
    ),
    "model.bad_request": (
        "The model rejected the request. Ask an admin to check the settings for {model}.",
        "모델이 요청을 거부했습니다. 관리자에게 {model} 설정 확인을 요청해 주세요.",
    ),
    "model.cut": (
        "The connection to the model broke, so this is unfinished. Please ask again.",
        "모델과의 연결이 끊겨 답변을 마치지 못했습니다. 다시 질문해 주세요.",
    ),
    "model.refusal": (
        "The model declined to answer this. Try asking another way.",
        "모델이 이 요청에 답하기를 거절했습니다. 다른 방식으로 질문해 보세요.",
    ),
    "model.filtered": (
        "The provider's content filter stopped this answer. Try asking another way.",
        "제공자의 콘텐츠 필터가 답변을 차단했습니다. 다른 방식으로 질문해 보세요.",
    ),
    "model.empty": (
        "The model gave no answer. Please ask again.",
        "모델이 빈 답변을 보냈습니다. 다시 질문해 주세요.",
    ),
    "model.output_limit": (
        "The model reached the output limit before it wrote an answer. "
        "Ask for less, or have an admin raise MAX_OUTPUT_TOKENS.",
        "모델이 답을 쓰기 전에 출력 한도에 도달했습니다. "
        "질문을 줄이거나 관리자에게 MAX_OUTPUT_TOKENS를 늘려 달라고 요청해 주세요.",
    ),
    # In the terminal, whoever reads these can change the settings.
    "terminal.failed": (
        "Something went wrong. Run it again with LOG_LEVEL=DEBUG to see what.",
        "처리 중에 문제가 생겼습니다. LOG_LEVEL=DEBUG 설정으로 다시 실행하면 원인이 나옵니다.",
    ),
    "terminal.over_budget": (
        "You have used today's {limit:,} tokens. Raise DAILY_TOKEN_LIMIT, or wait until {resets}.",
        "오늘 쓸 수 있는 토큰 {limit:,}개를 모두 사용했습니다. DAILY_TOKEN_LIMIT 값을 늘리거나 "
        "{resets}까지 기다려 주세요.",
    ),
    "terminal.model.auth": (
        "The provider of {model} refused the credentials. Check {credentials}.",
        "{model} 제공자가 인증을 거부했습니다. {credentials} 값을 확인해 주세요.",
    ),
    "terminal.model.quota": (
        "The account for {model} has no credit left. Add some, or change {setting}.",
        "{model} 계정의 크레딧이 소진되었습니다. 충전하거나 {setting} 설정을 바꿔 주세요.",
    ),
    "terminal.model.not_enabled": (
        "The account may not use {model} yet. Request access in the Bedrock console, where Claude "
        "needs Anthropic's use-case form, or change {setting}.",
        "이 계정은 아직 {model} 모델을 쓸 수 없습니다. Bedrock 콘솔에서 사용을 신청하거나 "
        "{setting} 설정을 바꿔 주세요. Claude는 Anthropic의 사용 사례 양식을 제출해야 합니다.",
    ),
    "terminal.model.overflow": (
        "This is more than the model can read at once. Send less, or use /reset.",
        "모델이 한 번에 읽을 수 있는 분량을 넘었습니다. 내용을 줄이거나 /reset을 입력해 주세요.",
    ),
    "terminal.model.bad_request": (
        "{model} rejected the request. Check {setting}; LOG_LEVEL=DEBUG shows the reason.",
        "{model} 모델이 요청을 거부했습니다. {setting} 설정을 확인해 주세요. "
        "LOG_LEVEL=DEBUG 설정으로 실행하면 이유가 나옵니다.",
    ),
    "terminal.model.output_limit": (
        "The model reached the output limit before it wrote an answer. Raise MAX_OUTPUT_TOKENS.",
        "모델이 답을 쓰기 전에 출력 한도에 도달했습니다. MAX_OUTPUT_TOKENS 값을 늘려 주세요.",
    ),
    # Buttons.
    "button.stop": ("Stop", "중단"),
    "button.good": ("Good answer", "좋은 답변"),
    "button.bad": ("Bad answer", "아쉬운 답변"),
    "button.approve": ("Approve", "승인"),
    "button.deny": ("Deny", "거부"),
    "stop.not_yours": (
        "Only the person who asked, or an admin, can stop this answer.",
        "질문한 사람이나 관리자만 답변을 중단할 수 있습니다.",
    ),
    "approval.ask": (
        "This needs your approval, within {minutes} minutes:",
        "실행하려면 {minutes}분 안에 승인이 필요합니다:",
    ),
    "approval.prompt": ("Run this? [y/N] ", "실행할까요? [y/N] "),
    "approval.no_terminal": (
        "Not run: approval needs a person at a terminal.",
        "터미널에서 직접 승인해야 하므로 실행하지 않았습니다.",
    ),
    "approval.approved": ("Approved:", "승인했습니다:"),
    "approval.denied": ("Denied, and not run:", "거부하여 실행하지 않았습니다:"),
    "approval.expired": (
        "This request has expired, and nothing was run. Please ask again.",
        "요청이 만료되어 실행하지 않았습니다. 다시 질문해 주세요.",
    ),
    "approval.gone": (
        "This request is no longer open.",
        "이미 끝났거나 만료된 요청입니다.",
    ),
    "approval.not_yours": (
        "Only the person who asked can decide this.",
        "질문한 사람만 결정할 수 있습니다.",
    ),
    "approval.too_late": (
        "It had been approved and has already begun, so it can no longer be denied.",
        "이미 승인되어 실행이 시작됐기 때문에 거부할 수 없습니다.",
    ),
    # Actions.
    "effect.unknown": (
        "I do not know whether an action went through, and I have not repeated it. "
        "Please check before asking again.",
        "실행되었는지 확인할 수 없는 작업이 있으며, 다시 실행하지는 않았습니다. "
        "다시 요청하기 전에 결과를 확인해 주세요.",
    ),
    "effect.done": (
        "These are done already, so leave them out if you ask once more: {tools}.",
        "다음 작업은 이미 실행했으니 다시 요청할 때는 빼 주세요: {tools}",
    ),
    "memo.saved": ("Memo saved: {key} — {content}", "메모를 저장했습니다: {key} — {content}"),
    "task.was_cancelled": ("A scheduled task was cancelled.", "예약된 작업을 취소했습니다."),
    "memo.deleted": ("Memo deleted: {key}", "메모를 삭제했습니다: {key}"),
    "files.unfinished": (
        "The files are as far as the work got, and may be unfinished.",
        "파일은 작업이 중단되기 전까지 만든 것이라 완성본이 아닐 수 있습니다.",
    ),
    "files.not_sent": (
        "These files could not be delivered, so please ask again: {names}",
        "다음 파일을 전달하지 못했습니다. 다시 요청해 주세요: {names}",
    ),
    "effect.only": ("Done: {tools}.", "요청하신 작업을 마쳤습니다: {tools}"),
}
