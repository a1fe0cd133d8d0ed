"""Which hosts are public."""

import socket
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

_NAT64 = IPv6Network("64:ff9b::/96")
# Python also calls global some IPv6 ranges outside this one, such as site-local `fec0::/10`.
_UNICAST = IPv6Network("2000::/3")


class NotPublic(Exception):
    pass


def public_addresses(host: str, port: int) -> list[str]:
    """Connect to these, never to `host`: a second look-up could give another answer."""
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
    if not all(is_public(ip_address(address)) for address in addresses):
        raise NotPublic
    return sorted(addresses, key=lambda address: ":" in address)  # Lambda has IPv4 by default


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if (inside := address.ipv4_mapped or address.sixtofour) is not None:
            return is_public(inside)
        if address not in _UNICAST:
            return False
    return address.is_global and not address.is_multicast
