"""What is said about scheduled tasks."""

NOTICES: dict[str, tuple[str, str]] = {
    "task.described": (
        "Task {id}: {prompt}\nWhen: {when} ({zone})\nNext: {runs}",
        "예약 작업 {id}: {prompt}\n일정: {when} ({zone})\n다음 실행: {runs}",
    ),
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
