"""Signing in to a company's systems: in Slack, in the terminal, and on the browser's pages."""

NOTICES = {
    "button.sign_in": ("Sign in", "로그인"),
    "home.connections": ("Your accounts", "내 계정"),
    "button.connect": ("Connect", "연결"),
    "button.disconnect": ("Disconnect", "연결 해제"),
    "button.new_link": ("Get my link", "내 링크 받기"),
    "button.cancel_sign_in": ("Cancel", "취소"),
    "button.allow": ("Allow for this conversation", "이 대화에서 계속 허용"),
    "approval.allowed": (
        "Approved, and allowed for the rest of this conversation:",
        "승인했으며, 이 대화에서는 다시 묻지 않습니다:",
    ),
    "approval.own_account": (
        "with your own account; everyone here will see the answer",
        "본인 계정으로 실행하며, 답변은 이곳의 모두가 봅니다",
    ),
    "sign_in.pending": (
        "This needs your own {server} account. Sign in within {minutes} minutes, and I will go on.",
        "본인의 {server} 계정이 필요합니다. {minutes}분 안에 로그인하시면 이어서 진행합니다.",
    ),
    "sign_in.approved": ("Signed in to {server}.", "{server}에 로그인했습니다."),
    "sign_in.denied": ("Not signed in to {server}.", "{server}에 로그인하지 않았습니다."),
    "sign_in.link": (
        "Sign in to {server}, and then enter the code that the last page shows. "
        "The link is for you alone, and works once within {minutes} minutes.",
        "{server}에 로그인한 뒤, 마지막 페이지에 나오는 코드를 입력해 주세요. "
        "이 링크는 본인 전용이며 {minutes}분 안에 한 번만 쓸 수 있습니다.",
    ),
    "sign_in.code": ("Code", "코드"),
    "sign_in.wrong_code": (
        "That code fits no sign-in of yours. Check it, or get a new link with /ai connect.",
        "코드가 맞지 않습니다. 다시 확인하거나 /ai connect 명령어로 새 링크를 받으세요.",
    ),
    "sign_in.no_address": (
        "Signing in is not set up: the operator has to set PUBLIC_URL.",
        "로그인이 설정되어 있지 않습니다. 운영자가 PUBLIC_URL을 설정해야 합니다.",
    ),
    "sign_in.task_paused": (
        "This task is paused, since it needs your {server} account. "
        "Sign in, and then run /ai tasks resume {id}",
        "{server} 계정이 필요해 이 작업을 일시 중지했습니다. "
        "로그인한 뒤 다음 명령으로 재개하세요: /ai tasks resume {id}",
    ),
    "sign_in.no_terminal": (
        "This needs your {server} account. Start a chat in a terminal, and run /connect {server}",
        "{server} 계정이 필요합니다. 터미널에서 대화를 시작해 실행하세요: /connect {server}",
    ),
    "sign_in.failed": (
        "Not signed in to {server} ({reason}).",
        "{server}에 로그인하지 못했습니다({reason}).",
    ),
    "command.connect.none": (
        "No system here takes a sign-in.",
        "로그인할 수 있는 시스템이 없습니다.",
    ),
    "command.connect.list": (
        "Sign in with {ai}connect and a name, and out with {ai}disconnect.",
        "{ai}connect 뒤에 이름을 붙여 로그인하고, {ai}disconnect 명령어로 로그아웃합니다.",
    ),
    "command.connect.unknown": (
        "Name one of these: {names}",
        "다음 중 하나를 지정하세요: {names}",
    ),
    "command.connect.on": ("{server}: signed in", "{server}: 로그인됨"),
    "command.connect.off": ("{server}: not signed in", "{server}: 로그인 안 됨"),
    "command.disconnect.done": (
        "Signed out of {server}.",
        "{server}에서 로그아웃했습니다.",
    ),
    "command.disconnect.unrevoked": (
        "Your {server} sign-in is erased here, but {server} has not confirmed that it is revoked. "
        "You can remove the app in your account there.",
        "{server} 로그인 정보는 삭제했지만 {server}에서 권한 철회가 확인되지 않았습니다. "
        "해당 계정 설정에서 앱을 직접 제거할 수 있습니다.",
    ),
    "page.title": ("Connect {server}", "{server} 연결"),
    "page.start": (
        "This lets the assistant use your {server} account whenever {person} asks it in Slack. "
        "If you are not {person}, close this page.",
        "Slack에서 {person} 님이 요청할 때 어시스턴트가 {server} 계정을 쓸 수 있게 합니다. "
        "{person} 님이 아니라면 이 페이지를 닫아 주세요.",
    ),
    "page.continue": ("Continue to {host}", "{host}에서 계속"),
    "page.last_step": ("One last step", "마지막 단계"),
    "page.code": (
        "Go back to Slack, and enter this code under the sign-in button.",
        "Slack으로 돌아가 로그인 버튼 아래에 이 코드를 입력하세요.",
    ),
    "page.warning": (
        "Never give it to anybody: it connects your {server} account to {person} in Slack.",
        "코드를 누구에게도 알려 주지 마세요. {server} 계정이 Slack의 {person} 님에게 연결됩니다.",
    ),
    "page.problem": ("Not signed in", "로그인되지 않음"),
    "page.gone": (
        "This link has been used or has expired. Get a new one in Slack with /ai connect.",
        "이미 사용했거나 만료된 링크입니다. Slack에서 /ai connect 명령어로 새 링크를 받으세요.",
    ),
    "page.other_browser": (
        "This sign-in began in another browser, or cookies are blocked. "
        "Get a link of your own in Slack with /ai connect.",
        "다른 브라우저에서 시작한 로그인이거나 쿠키가 차단되어 있습니다. "
        "Slack에서 /ai connect 명령어로 본인의 링크를 받으세요.",
    ),
    "page.denied": (
        "Access was not granted, so nothing is connected.",
        "접근을 허용하지 않아 연결하지 않았습니다.",
    ),
    "page.failed": (
        "The sign-in failed ({reason}). Open the link again, or tell the bot's operator.",
        "로그인에 실패했습니다({reason}). 링크를 다시 열거나 봇 운영자에게 알려 주세요.",
    ),
    "page.unavailable": (
        "The bot's storage is unavailable. Reload this page in a moment.",
        "봇의 저장소를 사용할 수 없습니다. 잠시 후 새로 고침해 주세요.",
    ),
}
