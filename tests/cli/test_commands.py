import json
import re
import shutil

import pytest

from tests.support import contents, python, run


def test_anonymize_says_what_was_read_dropped_and_kept(city, city_file, tmp_path):
    done = run("anonymize", city_file, "-o", tmp_path / "a b é", "-k", 5, "--no-reports")
    assert done.exit_code == 0
    for words in (f"{len(city):,} rows", "150 people", "impossible jump", "chosen from the data"):
        assert words in done.stdout
    assert "Verifying" in done.stderr
    assert run("verify", tmp_path / "a b é").stdout.startswith("Passed")


def test_json_is_all_that_standard_output_holds(city_file, city_result, tmp_path):
    done = run(
        "anonymize", city_file, "-o", tmp_path / "out", "-k", 5, "--max-radius", 500, "--json"
    )
    result = json.loads(done.stdout)
    assert result["kept"] == city_result.summary["kept"]
    assert result["verification"]["passed"]
    assert json.loads(run("verify", tmp_path / "out", "--json").stdout) == result["verification"]


def test_flags_reach_the_job(city_file, tmp_path):
    flags = "-k 4 --method kam-cut --allow-small-counts --no-interpolate --min-angle 45 --max-gap 9"
    done = run("anonymize", city_file, "-o", tmp_path / "out", *flags.split(), "--json")
    result = json.loads(done.stdout)
    expected = {
        "k": 4,
        "allow_small_counts": True,
        "interpolate": False,
        "min_angle": 45,
        "max_gap": 9,
    }
    assert result["method"] == "kam-cut"
    assert expected.items() <= result["parameters"].items()
    assert "can betray its owner" in done.stderr


def test_verify_exits_with_1_on_a_fault_and_names_what_it_could_not_check(city_release, tmp_path):
    public = shutil.copytree(city_release / "public", tmp_path / "public")
    done = run("verify", tmp_path)
    assert done.exit_code == 0
    assert "Not checked" in done.stdout
    (public / "raw.csv").touch()
    done = run("verify", tmp_path)
    assert done.exit_code == 1
    assert "raw.csv" in done.stdout
    assert run("verify", tmp_path / "nowhere").exit_code == 2


def test_the_demo_is_called_synthetic_and_verifies(tmp_path):
    done = run("demo", tmp_path, "--people", 120)
    assert done.exit_code == 0
    assert "synthetic" in done.stdout
    assert "synthetic" in (tmp_path / "public" / "README.txt").read_text()
    assert run("verify", tmp_path, "-k", 10).exit_code == 0
    assert run("demo", tmp_path, "--people", 120).exit_code == 2
    assert run("demo", tmp_path, "--people", 120, "--overwrite").exit_code == 0


HEADER = "user_id,timestamp,lon,lat\n"
TWO_PEOPLE = HEADER + "".join(
    f"secret{person},2024-01-01T08:0{minute}:00Z,10.{person}{minute}123,50.4321\n"
    for person in (1, 7)
    for minute in (0, 1, 2)
)


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (TWO_PEOPLE, "-k 1", "-k is 1, but it must be a whole number of at least 2"),
        (TWO_PEOPLE, "-k 3", "only 2 people"),
        (TWO_PEOPLE, "", "Missing option '-k'"),
        (TWO_PEOPLE, "-k 2 --max-radius 0", "--max-radius is 0"),
        (TWO_PEOPLE, "-k 2 --max-radius nan", "--max-radius is nan"),
        (TWO_PEOPLE, "-k 2 --min-trip-share 40", "from 0 to 1"),
        (TWO_PEOPLE, "-k 2 --max-radius 100", "Raise --max-radius"),
        (TWO_PEOPLE, "-k 2 --max-gap 0.5", "one-fix trip: 6"),
        (TWO_PEOPLE, "-k 2 --user-column driver", "driver"),
        (TWO_PEOPLE.replace("lat", "size"), "-k 2", "column"),
        ("user_id,cells\nsecret,a b\nother,b c\n", "-k 2", "Nothing could be published"),
        ("", "-k 2", "empty"),
        (HEADER, "-k 2", "no rows"),
        (None, "-k 2", "in.csv"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(content, flags, message, tmp_path):
    if content is not None:
        (tmp_path / "in.csv").write_text(content)
    done = run("anonymize", tmp_path / "in.csv", "-o", tmp_path / "out", *flags.split())
    assert done.exit_code == 2
    assert done.stderr.count("Error") == 1
    assert message in done.stderr
    assert "secret" not in done.output
    assert "4321" not in done.output
    assert {path.name for path in tmp_path.iterdir()} <= {"in.csv"}


def test_an_existing_folder_is_refused_before_any_work(city_file, city_release):
    before = contents(city_release)
    done = run("anonymize", city_file, "-o", city_release, "-k", 9)
    assert done.exit_code == 2
    assert done.stderr.startswith("Error")
    assert "--overwrite" in done.stderr
    assert contents(city_release) == before


def test_help_imports_nothing_heavy():
    done = python("-X", "importtime", "-m", "trajanon", "anonymize", "--help")
    assert "--max-radius METRES" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "numba", "pandas", "geopandas", "pyarrow"}


def test_a_publication_does_not_wait_for_the_statistical_libraries(city_file, tmp_path):
    arguments = ("publish", city_file, "-o", tmp_path / "out", "-k", "5", "--timezone", "UTC")
    done = python("-X", "importtime", "-m", "trajanon", *map(str, arguments))
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "scipy.cluster" in imported) == (0, True)
    assert not imported & {"sklearn.base", "scipy.stats.distributions"}


def test_the_help_shows_the_defaults_that_there_are():
    shown = " ".join(run("publish", "--help").stdout.split())
    assert "[default: 0.4]" in shown
    assert not re.search(r"default: (None|Sentinel)", shown)


@pytest.mark.parametrize(("method", "command"), [("links", "anonymize"), ("kam-split", "publish")])
def test_the_advice_names_a_command_that_takes_its_method(city_file, tmp_path, method, command):
    settings = "-k", 5, "--max-radius", 1000, "--method", method
    assert (
        f"Give {command} the" in run("tradeoff", city_file, "-o", tmp_path / "a", *settings).stdout
    )
    assert run(command, city_file, "-o", tmp_path / "b", *settings, "--no-reports").exit_code == 0
