"""A turn in Slack: its pipeline, leases, mailbox and approvals."""
