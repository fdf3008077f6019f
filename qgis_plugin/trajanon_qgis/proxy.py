"""QGIS's proxy, as the variables that pip and micromamba read."""

from __future__ import annotations

from urllib.parse import quote, urlsplit
from urllib.request import getproxies

from qgis.core import QgsApplication, QgsProcessingException, QgsSettings
from qgis.PyQt.QtNetwork import QNetworkProxy


def proxy_variables() -> dict[str, str | None]:
    """Without one of QGIS's own, the system's, which micromamba would not find on Windows."""
    settings = QgsSettings()
    settings.beginGroup("proxy")
    kind, host, port, user, password, login = (
        str(settings.value(key) or "")
        for key in ("proxyType", "proxyHost", "proxyPort", "proxyUser", "proxyPassword", "authcfg")
    )
    if not settings.value("proxyEnabled", False, bool) or kind == "DefaultProxy" or not host:
        own = getproxies()
        return {f"{scheme}_proxy": own[scheme] for scheme in ("http", "https") if scheme in own}
    if kind == "Socks5Proxy":
        raise QgsProcessingException(
            "QGIS is set to a SOCKS proxy, which the set-up cannot use. Choose an HTTP proxy under "
            "Settings ▸ Options ▸ Network, or name a Python that has trajanon."
        )
    if login:
        stored = QNetworkProxy(QNetworkProxy.ProxyType.HttpProxy, host)
        _, stored = QgsApplication.authManager().updateNetworkProxy(stored, login)
        user, password = stored.user(), stored.password()
    account = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user else ""
    address = f"http://{account}{host.removeprefix('http://')}{f':{port}' if port else ''}"
    names = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
    variables: dict[str, str | None] = dict.fromkeys(names, address)
    exempt = settings.value("noProxyUrls", [], list)
    hosts = ",".join(urlsplit(url).hostname or url for url in exempt if url)
    return variables | dict.fromkeys(("NO_PROXY", "no_proxy"), hosts)
