"""The people and conversations that every test starts with, in the Web API's shapes."""

TEAM, OTHER_TEAM, APP, BOT, BOT_ID = "T01", "T99", "A01", "U0BOT", "B0BOT"
DOMAIN = "example.slack.com"
THROUGH_APP = {"bot_id": "B0APP", "app_id": "A02", "bot_profile": {"name": "Mail merge"}}


def users():
    people = [
        user("U01", "Asker", title="Engineer"),
        user("U02", "Colleague", title="Designer"),
        user("U03", "Admin", title="Operator", is_admin=True),
        user("U04", "Guest", title="Contractor", is_restricted=True),
        user("U05", "Outsider", title="Partner", team_id=OTHER_TEAM),
        user(BOT, "Assistant", is_bot=True),
    ]
    people[-1]["profile"] |= {"bot_id": BOT_ID, "api_app_id": APP}
    return {each["id"]: each for each in people}


def channels():
    members = ["U01", "U02", "U03", BOT]
    rooms = [
        channel("C01", "general", members, is_general=True),
        channel("C02", "ops", members),
        channel("C03", "guests", [*members, "U04"]),
        channel("C04", "partners", [*members, "U05"], is_shared=True, is_ext_shared=True),
        channel("G01", "secret", ["U01", BOT], is_private=True),
        channel(
            "G02", "mpdm-asker--colleague-1", ["U01", "U02", BOT], is_private=True, is_mpim=True
        ),
        *(direct(f"D0{n}", f"U0{n}") for n in range(1, 6)),
    ]
    return {each["id"]: each for each in rooms}


def usergroups():
    group = {"id": "S01", "team_id": TEAM, "name": "On call", "handle": "oncall", "date_delete": 0}
    return {"S01": group | {"description": "", "users": ["U02", "U03"]}}


def user(id, name, title="", **extra):
    flags = "deleted is_admin is_owner is_restricted is_ultra_restricted is_bot is_app_user"
    return {
        "id": id,
        "team_id": TEAM,
        "name": name.lower(),
        "real_name": name,
        "tz": "Asia/Seoul",
        "tz_label": "Korea Standard Time",
        "tz_offset": 32400,
        "locale": "en-US",
        "profile": {
            "real_name": name,
            "display_name": name,
            "title": title,
            "email": f"{name.lower()}@example.com",
            "phone": "+82-2-555-0100",
        },
        **dict.fromkeys(flags.split(), False),
        **extra,
    }


def channel(id, name, members, **extra):
    """`members` is ours: the API gives `is_member` and `conversations.members` instead."""
    flags = "is_group is_im is_mpim is_private is_archived is_general is_shared is_ext_shared"
    return {
        "id": id,
        "name": name,
        "is_channel": True,
        **dict.fromkeys([*flags.split(), "is_org_shared", "is_pending_ext_shared"], False),
        "topic": {"value": ""},
        "purpose": {"value": ""},
        "members": list(members),
        **extra,
    }


def direct(id, user):
    return {"id": id, "is_im": True, "is_archived": False, "user": user, "members": [user, BOT]}


def kind(channel):
    """The word that its scopes begin with."""
    for flag, word in [("is_im", "im"), ("is_mpim", "mpim"), ("is_private", "groups")]:
        if channel.get(flag):
            return word
    return "channels"
