"""Which addresses a link or a redirect may lead to."""

from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

# Python counts these as global, in some or all of its versions.
SPECIAL = [ip_network(n) for n in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32")]
GLOBAL_UNICAST = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")


@dataclass(frozen=True)
class Peer:
    """The server that answered a request."""

    host: str
    address: str
    port: int


# The address of a host that only a proxy can look up.
UNRESOLVED = ""
# As the typed server, it leaves only public addresses within reach.
NOWHERE = Peer("", UNRESOLVED, 0)


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        # These three kinds carry an IPv4 address, which is where the packets end up.
        inner = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner is not None:
            return is_public(str(inner))
        return ip in GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in SPECIAL)


def may_reach(wanted: Peer, typed: Peer) -> bool:
    """Whether a document from the server that the user named may lead to this one.

    Its own server is known by address as well as by name, because a name can be made to resolve
    to a private address the second time. It may move from HTTP's port to that of HTTPS.
    """
    same_port = wanted.port == typed.port or (typed.port, wanted.port) == (80, 443)
    same_server = (wanted.host, wanted.address) == (typed.host, typed.address) and same_port
    return same_server or (wanted.address != UNRESOLVED and is_public(wanted.address))
