"""What the bot remembers: typed records over a narrow table, in DynamoDB or SQLite."""

from pathlib import Path

from src.config import Settings
from src.store.table import Table


def open_table(settings: Settings) -> Table:
    if settings.dynamodb_table_name:
        from src.store.dynamodb import DynamoTable

        return DynamoTable(settings.dynamodb_table_name, settings.aws_region, settings.timings)
    from src.store.sqlite import SqliteTable

    return SqliteTable(data_folder() / "bot.sqlite3")


def data_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("lambda-slack-bot")
