"""The table in DynamoDB."""

import itertools
import os
import time
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from src.runtime import log, net
from src.runtime.timings import Timings
from src.store.table import FOREVER, FORMAT, Item, TableError

_NUMBER = "n:"  # each number is an attribute of its own, which DynamoDB can change alone
_DUE = "due"  # the one partition of `due-index`


class _ConditionFailed(Exception):
    pass


class DynamoTable:
    def __init__(self, name: str, region: str, timings: Timings = Timings()) -> None:
        self._name, self._region, self._timings = name, region, timings
        self._resting_until = 0.0

    def read(self, id: str) -> Item | None:
        found = self._call("get_item", Key={"id": {"S": id}}, ConsistentRead=True).get("Item")
        item = found and _item(found)
        return item if item and item.expire_at > time.time() else None

    def write(self, item: Item, replaces: str | None) -> bool:
        stored = {
            "id": {"S": item.id},
            "format": _n(item.format),
            "expire_at": _n(item.expire_at),
            "data": {"S": item.data},
            "revision": {"S": item.revision},
        }
        if item.user:
            stored["user"] = {"S": item.user}
        if item.due_at is not None:
            stored |= {"due": {"S": _DUE}, "due_at": _n(item.due_at)}
        # Its own revision passes too: botocore may repeat a write that landed.
        values = {":own": {"S": item.revision}, ":now": _n(time.time())}
        expected = "attribute_not_exists(id) OR expire_at <= :now"
        if replaces is not None:
            expected, values[":old"] = "(revision = :old AND expire_at > :now)", {"S": replaces}
        return self._conditional("put_item", f"{expected} OR revision = :own", values, Item=stored)

    def delete(self, id: str, revision: str | None = None) -> bool:
        key = {"id": {"S": id}}
        if revision is None:
            self._call("delete_item", Key=key)
            return True
        condition = "attribute_not_exists(id) OR expire_at <= :now OR revision = :old"
        values = {":old": {"S": revision}, ":now": _n(time.time())}
        return self._conditional("delete_item", condition, values, Key=key)

    def tally(
        self,
        id: str,
        expire_at: int,
        *,
        user: str | None = None,
        put: Mapping[str, int] = {},
        add: Mapping[str, int] = {},
        drop: Collection[str] = (),
    ) -> dict[str, int]:
        sets = {"format": _n(FORMAT), "expire_at": _n(expire_at)}
        sets |= {"last_write": {"S": os.urandom(8).hex()}}
        sets |= {"user": {"S": user}} if user else {}
        sets |= {_NUMBER + name: _n(value) for name, value in put.items()}
        adds = {_NUMBER + name: _n(value) for name, value in add.items()}
        drops = [_NUMBER + name for name in drop]
        slot = {name: f"a{index}" for index, name in enumerate([*sets, *adds, *drops])}
        clauses = {
            "SET": [f"#{slot[name]} = :{slot[name]}" for name in sets],
            "ADD": [f"#{slot[name]} :{slot[name]}" for name in adds],
            "REMOVE": [f"#{slot[name]}" for name in drops],
        }
        try:
            reply = self._call(
                "update_item",
                Key={"id": {"S": id}},
                UpdateExpression=" ".join(f"{k} {', '.join(v)}" for k, v in clauses.items() if v),
                # botocore may repeat a write that landed, and an addition must not count twice.
                ConditionExpression=f"NOT #{slot['last_write']} = :{slot['last_write']}",
                ExpressionAttributeNames={f"#{alias}": name for name, alias in slot.items()},
                ExpressionAttributeValues={f":{slot[k]}": v for k, v in (sets | adds).items()},
                ReturnValues="ALL_NEW",
            )
        except _ConditionFailed:
            landed = self.read(id)
            return landed.numbers if landed else {}
        return _item(reply["Attributes"]).numbers

    def listed_under(self, user: str, limit: int | None = None) -> list[Item]:
        found = self._query(
            IndexName="user-index",
            KeyConditionExpression="#user = :user AND expire_at > :now",
            ExpressionAttributeNames={"#user": "user"},
            ExpressionAttributeValues={":user": {"S": user}, ":now": _n(time.time())},
            ScanIndexForward=False,
            **({"Limit": limit} if limit else {}),
        )
        return list(itertools.islice(found, limit))

    def due(self, now: int) -> list[Item]:
        found = self._query(
            IndexName="due-index",
            KeyConditionExpression="due = :due AND due_at <= :now",
            ExpressionAttributeValues={":due": {"S": _DUE}, ":now": _n(now)},
        )
        return [item for item in found if item.expire_at > time.time()]

    def _query(self, **query: Any) -> Iterator[Item]:
        while True:
            page = self._call("query", **query)
            yield from map(_item, page["Items"])
            if "LastEvaluatedKey" not in page:
                return
            query["ExclusiveStartKey"] = page["LastEvaluatedKey"]

    def _conditional(self, operation: str, condition: str, values: object, **rest: Any) -> bool:
        try:
            self._call(
                operation, ConditionExpression=condition, ExpressionAttributeValues=values, **rest
            )
        except _ConditionFailed:
            return False
        return True

    def _call(self, operation: str, **arguments: Any) -> Any:
        if time.monotonic() < self._resting_until:
            raise TableError("the table failed a moment ago")
        try:
            timeout = self._timings.table_timeout
            client = net.aws("dynamodb", self._region, timeout=timeout, attempts=2)
            return getattr(client, operation)(TableName=self._name, **arguments)
        except (ClientError, BotoCoreError) as error:
            code = type(error).__name__
            if isinstance(error, ClientError):
                code = error.response["Error"].get("Code", code)
            if code == "ConditionalCheckFailedException":
                raise _ConditionFailed from None
            if code != "ValidationException":  # that is one request's fault, not the table's
                self._resting_until = time.monotonic() + self._timings.table_rest
            log.warning("table.failed", operation=operation, code=code)
            raise TableError(code) from error


def _n(number: float) -> dict[str, str]:
    return {"N": str(int(number))}


def _item(stored: dict[str, dict[str, str]]) -> Item:
    return Item(
        id=stored["id"]["S"],
        expire_at=int(stored.get("expire_at", {}).get("N", FOREVER)),
        format=int(stored.get("format", {}).get("N", 0)),
        data=stored.get("data", {}).get("S", ""),
        revision=stored.get("revision", {}).get("S", ""),
        numbers={
            name.removeprefix(_NUMBER): int(value["N"])
            for name, value in stored.items()
            if name.startswith(_NUMBER)
        },
        user=stored.get("user", {}).get("S"),
        due_at=int(stored["due_at"]["N"]) if "due_at" in stored else None,
    )
