"""The proxy that HTTP_PROXY, HTTPS_PROXY and NO_PROXY choose for a request."""

from newsdata.fetching.urls import FetchError, Target, is_url, target_of


def proxy_for(target: Target) -> Target | None:
    from requests.utils import get_environ_proxies

    if not (url := get_environ_proxies(target.origin).get(target.scheme)):
        return None
    try:
        proxy = target_of(url if is_url(url) else f"http://{url}")
        if proxy.scheme == "http":
            return proxy
    except FetchError:
        pass
    # The value is not repeated, since it may hold a password.
    raise FetchError(
        f"{target.scheme.upper()}_PROXY must look like http://proxy:3128 or "
        "http://USER:PASSWORD@proxy:3128. SOCKS proxies and TLS to a proxy are not supported."
    )


def login_for(proxy: Target) -> dict[str, str]:
    return {"Proxy-Authorization": proxy.authorization} if proxy.authorization else {}
