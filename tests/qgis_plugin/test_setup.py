"""How the set-up refuses and fails. test_guide.py has one that succeeds."""

import base64
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.request import urlopen

from tests.qgis_plugin.real_qgis import Profile, Session


def test_the_setup_needs_consent(archive, tmp_path):
    profile = Profile(tmp_path, archive)
    done = profile.process("run", "trajanon:setup")
    assert done.returncode != 0
    assert "needs your consent" in done.stderr + done.stdout
    assert not profile.home.exists()


def test_another_file_than_the_expected_one_is_not_run(archive, mirror, tmp_path):
    listing = mirror.rpartition("/")[0] + "/"
    profile = Profile(tmp_path, archive, TRAJANON_MICROMAMBA=listing)
    done = profile.process("run", "trajanon:setup", "--", "CONSENT=true")
    assert "is not the file that was expected" in done.stderr + done.stdout
    assert not list(profile.home.iterdir())


def test_the_setup_goes_through_the_proxy_and_explains_its_refusal(archive, mirror, tmp_path):
    logins, fetched = [], []

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            fetched.append(self.path)
            self.send_response(200)
            self.end_headers()
            with urlopen(mirror) as answer:
                self.wfile.write(answer.read())

        def do_CONNECT(self):
            logins.append(base64.b64decode(self.headers["Proxy-Authorization"].split()[1]))
            self.send_error(407)

    address = "http://mirror.invalid/micromamba.tar.bz2"
    channel = {"MAMBA_CHANNEL_ALIAS": "https://channel.invalid", "MAMBA_REMOTE_MAX_RETRIES": 0}
    profile = Profile(tmp_path, archive, TRAJANON_MICROMAMBA=address, **channel)
    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        qgis = Session(profile)
        settings = {"Enabled": True, "Type": "HttpProxy", "Host": "127.0.0.1", "User": "me"}
        settings |= {"Port": proxy.server_port, "Password": "s3cret@/"}
        qgis.configure(**{f"proxy/proxy{key}": value for key, value in settings.items()})
        cancelled = qgis.run("setup", "Making the environment", CONSENT=True)
        refused, children = qgis.run("setup", CONSENT=True), qgis.children()
        qgis.close()
        proxy.shutdown()
    assert (cancelled["ok"], refused["ok"], children) == (False, False, [])
    assert (set(fetched), set(logins)) == ({address}, {b"me:s3cret@/"})
    assert "The proxy refused" in refused["log"]
    assert "s3cret" not in refused["log"]
