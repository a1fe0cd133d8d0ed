"""The waits and limits in time that a test has to shorten or stretch. They are not settings."""

from msgspec import Struct


class Timings(Struct, frozen=True, kw_only=True):
    """In seconds."""

    # The table
    table_timeout: float = 1
    table_rest: float = 3  # after a failure, so that a turn waits for a sick table once

    # Leases
    lease: float = 15  # lapsed well before Lambda's first retry, which comes after 60
    renew_every: float = 4
    stop_poll: float = 0.8
    fresh_job: float = 10  # a job that is first claimed later than this may be a retry
    retry_expected: float = 75  # for so long after its lease, a dead turn keeps its place

    # Slack
    slack_timeout: float = 5
    slack_patience: float = 4
    slack_rate_window: float = 70  # calls count by the minute, so this outlasts a spent budget
    first_preview_pause: float = 0.6
    checklist_after: float = 8  # from the first tool call
    checklist_pause: float = 5  # between its edits
    open_modal: float = 1.2  # on the request path, which has three in all
    channel_name_wait: float = 0.6  # a large room takes long to vet, and tools take an id too
    listing_pause: float = 0.5  # between looks for a message that has only just been sent
    quickest_follow_up: float = 1  # no reply can overtake a mention that is noted so soon
    late_files: float = 1.5  # that a first word waits to learn whether its mention had files
    rights_max_age: float = 60
    rights_patience: float = 30  # that a tool waits out an outage for, to learn who may see what
    history_read: float = 45  # after that, a read says what it has left out
    search_scan: float = 10  # the same, for a search through recent history
    file_processing: float = 4  # for a file that has no address yet

    # A turn
    longest_turn: float = 30 * 60
    correction_window: float = 5 * 60  # an edit so soon after asking is answered
    join_grace: float = 10  # for threads that were told to stop
    attachments: float = 10  # before the first hop; what takes longer is left to the tools
    voice_clip: float = 60  # longer, since without it there is no question

    # Scheduled runs
    pace_window: float = 60  # Slack counts calls by the minute
    pace_poll: float = 1
    shared_read_max_age: float = 300
    backlog_max_age: float = 15
    least_for_a_run: float = 200  # with less left, the next run gets an invocation of its own
    longest_delay: float = 6 * 3600  # by a limit; then its owner should hear of it

    # The local queue
    local_retry_pause: float = 5  # after the first try, and twice that after the second
    local_max_age: float = 900  # as on Lambda

    # Other services
    model_retry_pause: float = 0.4
    model_silence: float = 90  # without a byte; then it is an outage
    drain_grace: float = 1
    drawing: float = 150  # the slowest service documents two minutes
    python_run: float = 60
    last_uploads: float = 30  # of what Python made, even if the turn has no time left
    sandbox_nudge_every: float = 6 * 3600  # Lambda disconnects a function that idles for weeks
    mcp_connect: float = 10
    mcp_list_in_turn: float = 5
    mcp_renew: float = 300  # the age at which a list of tools is fetched again
    mcp_reread: float = 60  # after which a process looks for a list that another has stored
    mcp_retry_in_tick: float = 50  # while there is no list; so that no turn has to ask
    mcp_retry_in_turn: float = 600
    doctor_check: float = 45
