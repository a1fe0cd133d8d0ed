"""What is said about scheduled tasks."""

NOTICES: dict[str, tuple[str, str]] = {
    "task.described": (
        "Task {id}: {prompt}\nWhen: {when} ({zone})\nNext: {runs}",
        "예약 작업 {id}: {prompt}\n일정: {when} ({zone})\n다음 실행: {runs}",
    ),
    "task.to": ("To: {name}", "받는 곳: {name}"),
    "task.from": ("Scheduled by {who}", "{who} 님이 예약한 메시지입니다"),
    "task.stop": ("Stop sending this", "그만 받기"),
    "task.stopped": (
        "That will not be sent here again.",
        "이 메시지는 이제 이곳으로 보내지 않습니다.",
    ),
    "task.stopped_by": (
        "{name} has stopped your scheduled task {id}.",
        "{name} 님이 예약 작업({id})을 중단했습니다.",
    ),
    "task.unread": (
        "I could not read everything that this task is about.",
        "이 예약 작업에 필요한 내용을 모두 읽지는 못했습니다.",
    ),
    "form.task": ("Schedule task {id}", "예약 작업 {id} 만들기"),
    "form.post": ("Post a message in your name", "내 이름으로 메시지 보내기"),
    "form.to": ("To", "받는 곳"),
    "form.shared": ("(shared with another organisation)", "(다른 조직과 공유된 채널)"),
    "form.text": ("Text", "내용"),
    "form.mentions": ("Mentions", "멘션"),
    "form.request": ("Request", "요청"),
    "form.when": ("When", "일정"),
    "form.next": ("Next", "다음 실행"),
    "post.from": ("From {who}", "{who} 님이 보낸 메시지입니다"),
    "task.once": ("once", "한 번"),
    "task.paused": ("paused", "일시 중지됨"),
    "task.owner_left": (
        "Scheduled task {id} is paused: its owner is no longer here.",
        "만든 사람이 더 이상 이곳에 없어 예약 작업({id})을 일시 중지했습니다.",
    ),
    "task.not_allowed": (
        "Scheduled task {id} is paused: I am no longer available to its owner there.",
        "만든 사람이 그곳에서 봇을 쓸 수 없게 되어 예약 작업({id})을 일시 중지했습니다.",
    ),
    "task.failed": (
        "Scheduled task {id} could not be done. To try it again, use /ai tasks resume {id}",
        "예약 작업({id})을 실행하지 못했습니다. 다시 시도하려면: /ai tasks resume {id}",
    ),
    "task.keeps_failing": (
        "Scheduled task {id} is paused after failing {count} times in a row. "
        "Once the cause is fixed, use /ai tasks resume {id}",
        "예약 작업({id})이 {count}번 연속 실패해 일시 중지했습니다. "
        "원인이 해결되면 /ai tasks resume {id} 명령으로 다시 시작하세요.",
    ),
}
