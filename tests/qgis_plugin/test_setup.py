"""The set-up, and a new user's first session in the real window."""

import base64
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import trajanon as ta
from tests.qgis_plugin.real_qgis import Profile, Session


def test_from_the_zip_to_a_printed_map(archive, city_layer, tmp_path):
    profile = Profile(tmp_path / "profil é")
    job = {"zip": archive, "folder": tmp_path, "layer": city_layer, "k": 5}
    report = profile.desktop(job)
    assert "error" not in report, report["error"]
    assert report["offer_is_shown"]
    assert "trajanon is ready" in report["setup"]
    assert report["guesses"] == {"USER_COLUMN": "user_id", "TIME_COLUMN": "timestamp", "K": 0}
    assert report["choice_after_selecting"] == "trip_id"
    assert ta.verify(tmp_path / "release", k=5).passed
    shown = [name for _, name, is_checked in report["layers"] if is_checked]
    assert shown == ["Moves", "Visits of a cell", "GPS"]
    assert len(report["reports"]) == 2
    assert report["release_guess"] == str(tmp_path / "release")
    assert (tmp_path / "map.pdf").read_bytes().startswith(b"%PDF")
    assert report["unloaded"]

    environment = profile.folder / "profiles/default/trajanon/environment"
    assert "include-system-site-packages = false" in (environment / "pyvenv.cfg").read_text()
    (origin,) = environment.rglob("trajanon-*.dist-info/direct_url.json")
    assert "trajanon_qgis/library" in origin.read_text()

    (environment / "library.sha256").write_text("of another plugin")
    done = profile.process("run", "trajanon:inspect", "--", f"INPUT={city_layer}")
    assert "was set up for another version" in done.stderr + done.stdout


def test_the_setup_needs_consent(archive, tmp_path):
    profile = Profile(tmp_path, archive)
    done = profile.process("run", "trajanon:setup")
    assert done.returncode != 0
    assert "needs your consent" in done.stderr + done.stdout
    assert not (tmp_path / "profiles/default/trajanon").exists()


def test_the_setup_goes_through_the_proxy_and_explains_its_refusal(archive, tmp_path):
    logins = []

    class Refusing(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            logins.append(base64.b64decode(self.headers["Proxy-Authorization"].split()[1]))
            self.send_error(407)

    with HTTPServer(("127.0.0.1", 0), Refusing) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        pip = {"PIP_INDEX_URL": "https://index.invalid/", "PIP_CONFIG_FILE": os.devnull}
        qgis = Session(Profile(tmp_path, archive, PIP_RETRIES=1, PIP_FIND_LINKS="", **pip))
        settings = {"Enabled": True, "Type": "HttpProxy", "Host": "127.0.0.1", "User": "me"}
        settings |= {"Port": proxy.server_port, "Password": "s3cret@/"}
        qgis.configure(**{f"proxy/proxy{key}": value for key, value in settings.items()})
        cancelled = qgis.run("setup", "Making the environment", CONSENT=True)
        refused, children = qgis.run("setup", CONSENT=True), qgis.children()
        qgis.close()
        proxy.shutdown()
    assert (cancelled["ok"], refused["ok"], children) == (False, False, [])
    assert set(logins) == {b"me:s3cret@/"}
    assert "The proxy refused" in refused["log"]
    assert "s3cret" not in refused["log"]
