"""Redraw the gallery's thumbnails from a running server, after ``sparsephase precompute``.

python tests/browser/draw_gallery.py http://127.0.0.1:8050/ [figure-scad-4 ...]
"""

import sys
from pathlib import Path
from urllib.request import urlopen

sys.path.insert(0, str(Path(__file__).parents[1]))

from browsing import Tab, chromium

from sparsephase.app.lessons.library import read_library

PICTURES = Path(__file__).parents[2] / "app" / "assets" / "gallery"

_BARE_PLOT = """() => {
    const {data, layout} = Object.values(sparsephase.plots.all)[0];
    const bare = axis => ({...axis, visible: false});
    return Plotly.toImage({
        data: data.map(trace => ({...trace, showscale: false})),
        layout: {...layout, annotations: [], shapes: [], margin: {l: 0, r: 0, t: 0, b: 0},
                 xaxis: bare(layout.xaxis), yaxis: bare(layout.yaxis)},
    }, {format: "webp", width: 320, height: 200, scale: 1.5});
}"""

if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    with chromium() as browser:
        tab = Tab(browser.new_page(), sys.argv[1])
        every = [path for source in read_library().gallery.values() for path in source.paths()]
        for path in sys.argv[2:] or every:
            for theme in ("light", "dark"):
                picture = tab.open(f"{path}?theme={theme}").page.evaluate(_BARE_PLOT)
                (PICTURES / f"{path}-{theme}.webp").write_bytes(urlopen(picture).read())
