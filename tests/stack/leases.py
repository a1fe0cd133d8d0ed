"""Lets a dead process's leases lapse now, so that a test need not wait for them."""

import json

from msgspec.structs import replace


def lapse(table, id):
    """Of a claim or of a stored job, by the item's id."""
    item = table.read(id)
    data = json.loads(item.data)
    data |= {name: 1 for name in ("lease_until", "due_at") if name in data}
    aged = replace(item, data=json.dumps(data), due_at=item.due_at and 1)
    assert table.write(aged, item.revision)
