"""How smoothly the atlas pans with 100,000 street segments, beside the same page with few.

python benchmarks/atlas_page.py
"""

import shutil
import sys
import tempfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from harness import Targets
from playwright.sync_api import sync_playwright

import trajanon as ta

BLOCK = 0.001
_FRAMES = """() => { window.frames_ms = []; let last = performance.now();
    const tick = (now) => { frames_ms.push(now - last); last = now; requestAnimationFrame(tick); };
    requestAnimationFrame(tick); }"""


def publish(folder: Path, side: int) -> int:
    """Two people drive every street of a grid, each of which has a bend."""
    x, y = (each.ravel() * BLOCK for each in np.mgrid[:side, :side])
    steps = np.array([[0, 0], [0.5, 0.03], [1, 0]]) * BLOCK
    lines = [np.column_stack([x, y])[:, None] + own for own in (steps, steps[:, ::-1])]
    shapes = shapely.linestrings(np.concatenate(lines).round(7))
    names = [f"Street {n}" for n in np.concatenate([y / BLOCK, side + x / BLOCK]).round()]
    streets = gpd.GeoDataFrame({"name": names}, geometry=shapes, crs=4326)
    along, line = np.tile(np.arange(side + 1.0), side), np.arange(side).repeat(side + 1)
    fixes = pd.concat(
        pd.DataFrame(
            {
                "user_id": person,
                "trip_id": line + way * side,
                "lon": lon * BLOCK,
                "lat": lat * BLOCK,
            }
        ).assign(timestamp=1.7e9 + 7 * person + (line + way * side) * 1e4 + along * 12)
        for person in range(2)
        for way, (lon, lat) in enumerate([(along, line), (line, along)])
    )
    result = ta.publish(fixes, k=2, grid=1000, streets=streets, tables="streets", timezone="UTC")
    result.write(folder)
    return int(result.release.streets["street_id"].nunique())


def frames_of(page: Path) -> np.ndarray:
    """In milliseconds, while the map is dragged about at three zooms."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab, found = browser.new_page(viewport={"width": 1360, "height": 1200}), []
        tab.goto(page.as_uri())
        tab.evaluate(_FRAMES)
        for button in ("#whole", "#closer", "#closer"):
            tab.click(button)
            tab.wait_for_timeout(2_000)
            tab.evaluate("frames_ms.length = 0")
            for start, end in ((700, 200), (200, 700), (200, 700), (700, 200)):
                before = tab.evaluate("atlasMap.map.getCenter().lng")
                tab.mouse.move(start, 600)
                tab.mouse.down()
                tab.mouse.move(end, 640, steps=40)
                tab.mouse.up()
                tab.wait_for_timeout(300)
                if tab.evaluate("atlasMap.map.getCenter().lng") == before:
                    raise RuntimeError("The drag missed the map.")
            found += tab.evaluate("frames_ms")
    return np.array(found)


def main(folder: Path) -> bool:
    targets, slowest = Targets(), []
    for side in (22, 226):
        segments, page = publish(folder / str(side), side), folder / str(side) / "public/atlas.html"
        median, high, most = np.quantile(frames_of(page), [0.5, 0.95, 1])
        slowest.append(high)
        print(
            f"{segments:,} segments, {page.stat().st_size / 1e6:.1f} MB: a frame takes "
            f"{median:.0f} ms; 95% at most {high:.0f} ms; the longest {most:.0f} ms"
        )
    targets.at_most("95th percentile of frames, many / few segments", slowest[1] / slowest[0], 2)
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
