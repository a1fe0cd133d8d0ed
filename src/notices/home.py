"""What the Home tab, the message shortcut and the examples say."""

EXAMPLES = ("catch_up", "research", "write", "schedule")  # each works as it stands

NOTICES: dict[str, tuple[str, str]] = {
    "suggest.catch_up.title": ("Catch up", "밀린 대화 요약"),
    "suggest.catch_up": (
        "Catch me up on this week in a channel. Which ones can you read?",
        "이번 주 채널 대화를 요약받고 싶어. 어떤 채널을 읽을 수 있어?",
    ),
    "suggest.research.title": ("Search the web", "웹 검색"),
    "suggest.research": (
        "Find this week's main technology news, with sources.",
        "이번 주 주요 기술 뉴스를 출처와 함께 알려 줘.",
    ),
    "suggest.write.title": ("Draft a message", "글 초안 쓰기"),
    "suggest.write": ("Help me write a weekly update.", "주간 업무 보고 초안을 같이 써 줘."),
    "suggest.schedule.title": ("Set a reminder", "알림 예약"),
    "suggest.schedule": (
        "Every Friday at 4 PM, remind me to write my weekly update.",
        "매주 금요일 오후 4시에 주간 보고를 쓰라고 알려 줘.",
    ),
    "command.examples.slack": (
        "Ask in your own words, such as:\n"
        "• What was decided in #launch this week, and who has to do what?\n"
        "• (With a spreadsheet) Chart the sales by month, and send me the totals.\n"
        "• Compare these two contracts, and list the clauses that differ.\n"
        "• Every weekday at 9, summarise #ops for me.\n"
        "• Remember that our fiscal year starts in April.",
        "평소 말하듯 부탁하세요. 예를 들면:\n"
        "• 이번 주 #launch 채널에서 결정된 내용과 담당자별 할 일을 정리해 줘.\n"
        "• (엑셀 파일을 첨부하고) 월별 매출을 차트로 그리고 합계도 알려 줘.\n"
        "• 두 계약서를 비교해서 달라진 조항을 뽑아 줘.\n"
        "• 평일 아침 9시마다 #ops 채널을 요약해 줘.\n"
        "• 우리 회계연도는 4월에 시작한다는 걸 기억해 줘.",
    ),
    "command.examples.terminal": (
        "Ask in your own words, such as:\n"
        "• Find this week's main technology news, with sources.\n"
        "• (Started with --file sales.xlsx) Chart the sales by month.\n"
        "• Remember that our fiscal year starts in April.",
        "평소 말하듯 부탁하세요. 예를 들면:\n"
        "• 이번 주 주요 기술 뉴스를 출처와 함께 알려 줘.\n"
        "• (--file sales.xlsx 옵션으로 시작하고) 월별 매출을 차트로 그려 줘.\n"
        "• 우리 회계연도는 4월에 시작한다는 걸 기억해 줘.",
    ),
    "home.try": ("Things to try", "이렇게 써 보세요"),
    "home.intro": (
        "Write to me, or mention me in a channel. Attach a document, a spreadsheet or a picture "
        "and ask about it, or pick me from the ⋮ menu of any message.",
        "DM을 보내거나 채널에서 저를 멘션하세요. 문서나 표, 이미지를 첨부해 물어봐도 되고, "
        "메시지의 ⋮ 메뉴에서 바로 요약하거나 번역할 수도 있습니다.",
    ),
    "home.asked": ("The answer is in the Messages tab.", "답변은 메시지 탭에서 확인하세요."),
    "home.instructions": ("Your instructions", "내 지침"),
    "home.no_instructions": (
        "None yet. Tell me how to answer, such as: Keep it to three lines.",
        "아직 없습니다. '세 줄로 답해 줘'처럼 원하는 답변 방식을 적어 보세요.",
    ),
    "home.form.label": ("How should I answer you?", "어떻게 답변해 드릴까요?"),
    "home.form.too_long": (
        "This form holds {limit:,} characters, and yours are longer. Change them with /ai system.",
        "지침이 {limit:,}자를 넘어 여기서는 고칠 수 없습니다. /ai system 명령어를 써 주세요.",
    ),
    "home.settings": ("Model and language", "모델과 언어"),
    "home.model": ("Model: {model}", "모델: {model}"),
    "home.language": ("Language of answers", "답변 언어"),
    "home.auto": ("That of the question", "질문한 언어로"),
    "home.ko": ("한국어", "한국어"),
    "home.en": ("English", "English"),
    "home.settings.scope": (
        "These and your instructions apply to your direct messages.",
        "지침과 이 설정은 내 DM에만 적용됩니다.",
    ),
    "home.memos": ("Your memos", "내 메모"),
    "home.more_memos": (
        "And {count} more, which /ai memos lists.",
        "나머지 {count}개는 /ai memos 명령어로 볼 수 있습니다.",
    ),
    "home.tasks": ("Your scheduled tasks", "내 예약 작업"),
    "home.no_tasks": (
        "None yet. Ask me for a reminder, or for work that recurs.",
        "아직 없습니다. 알림이나 반복할 일을 말씀해 주세요.",
    ),
    "home.usage": ("Usage", "사용량"),
    "home.failures": ("Failures in the workspace", "워크스페이스에서 실패한 요청"),
    "home.footer": (
        "I can be wrong, so check what matters. /ai help lists the commands, and /ai forget erases "
        "what I store about you.",
        "답변이 틀릴 수 있으니 중요한 내용은 꼭 확인하세요. 명령어 목록은 /ai help, "
        "내 데이터 삭제는 /ai forget입니다.",
    ),
    "home.sure": ("Are you sure?", "계속할까요?"),
    "home.no_undo": ("This cannot be undone.", "되돌릴 수 없습니다."),
    "home.button.ask": ("Ask", "질문하기"),
    "home.button.edit": ("Edit", "수정"),
    "home.button.save": ("Save", "저장"),
    "home.button.clear": ("Clear", "지우기"),
    "home.button.delete": ("Delete", "삭제"),
    "home.button.cancel": ("Cancel task", "예약 취소"),
    "home.button.resume": ("Resume", "다시 시작"),
    "home.button.keep": ("Keep it", "그대로 두기"),
    "modal.title": ("Assistant", "어시스턴트"),
    "modal.unopened": (
        "The form did not open in time. Please try again.",
        "입력 창을 제때 열지 못했습니다. 한 번 더 눌러 주세요.",
    ),
    "shortcut.title": ("Ask about a message", "메시지에 대해 묻기"),
    "shortcut.summarise.button": ("Summarise", "요약"),
    "shortcut.summarise": (
        "Summarise this message and its files.",
        "이 메시지와 첨부 파일을 요약해 줘.",
    ),
    "shortcut.translate.button": ("Translate", "번역"),
    "shortcut.translate": (
        "Translate this message into English, or into Korean if it is in English.",
        "이 메시지를 한국어로 번역해 줘. 한국어 메시지라면 영어로 번역해 줘.",
    ),
    "shortcut.own": ("Or ask your own question", "직접 질문하기"),
    "shortcut.private": (
        "Only you see the answer. If you close this first, it comes as a direct message.",
        "답변은 나에게만 보입니다. 답변이 끝나기 전에 창을 닫으면 DM으로 보내 드립니다.",
    ),
    "shortcut.expired": (
        "This form has expired. Please open it again from the message.",
        "시간이 지나 만료되었습니다. 메시지에서 다시 열어 주세요.",
    ),
    "shortcut.moved": ("This goes on in our direct messages.", "DM에서 이어서 답변드립니다."),
}
