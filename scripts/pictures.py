"""Has the gallery render its scenes, and sets them side by side. `scripts/pictures` runs it."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

IMAGES = Path("docs/images")
GALLERY = [f"{os.environ.get('CARGO_TARGET_DIR', 'target')}/debug/examples/gallery", "--backend", "cpu"]
# Pictures are rendered this much larger, and shrunk.
OVERSAMPLING = 1.25
STEPS_PER_FRAME = 3
FRAMES_PER_SECOND = 60 // STEPS_PER_FRAME
# The runner's lap takes 4 s.
LOOP_FRAMES = 4 * FRAMES_PER_SECOND
# Those that come after the loop, and fade out over its first.
FADE_FRAMES = 5
LOOP_PANEL = (300, 420)
# The gallery's options, and the first moment in s.
LOOP = [("--scene character", 4.4), ("--scene boat --distance 9.6", 3.0), ("--scene silk", 0.1), ("--scene torn", 0.4)]
# The size of each panel, and the gallery's options for each.
STILLS: dict[str, tuple[tuple[int, int], list[str]]] = {
    "runner": ((400, 480), ["--scene character --seconds 1.2", "--scene chains --seconds 3.4"]),
    "boat": ((800, 480), ["--scene boat --seconds 4 --yaw -25 --distance 7.6"]),
    "gameplay": ((400, 420), ["--scene goal --seconds 0.72", "--scene torn --seconds 1.75", "--scene parachute"]),
    "surface": ((400, 360), ["--scene ribbon --distance 1.7", "--scene rod --distance 1.6", "--scene layers --seconds 1.1"]),
}


def render(options: str, size: tuple[int, int]) -> list[Image.Image]:
    with TemporaryDirectory() as folder:
        larger = [str(round(OVERSAMPLING * it)) for it in size]
        # A single picture takes no number.
        name = "%d.png" if "--from" in options else "1.png"
        subprocess.run([*GALLERY, *options.split(), "--size", *larger, "--png", f"{folder}/{name}"], check=True)
        files = sorted(Path(folder).iterdir(), key=lambda it: int(it.stem))
        return [Image.open(it).resize(size, Image.Resampling.LANCZOS) for it in files]


def side_by_side(panels: list[Image.Image]) -> Image.Image:
    gap, (width, height) = 4, panels[0].size
    row = Image.new("RGB", ((width + gap) * len(panels) - gap, height), "white")
    for index, panel in enumerate(panels):
        row.paste(panel, ((width + gap) * index, 0))
    return row


def write_loop() -> None:
    seconds = (LOOP_FRAMES + FADE_FRAMES) / FRAMES_PER_SECOND
    films = [
        render(f"{it} --from {start} --seconds {start + seconds} --every {STEPS_PER_FRAME}", LOOP_PANEL) for it, start in LOOP
    ]
    frames = [side_by_side(list(it)) for it in zip(*films)]
    fade = [Image.blend(frames[LOOP_FRAMES + it], frames[it], (it + 1) / (FADE_FRAMES + 1)) for it in range(FADE_FRAMES)]
    loop = frames[FADE_FRAMES:LOOP_FRAMES] + fade
    # Where it does not play, its first frame stands for it: the silk has landed and the banner is half cut.
    first, *others = loop[23:] + loop[:23]
    first.save(IMAGES / "loop.webp", save_all=True, append_images=others, duration=1000 // FRAMES_PER_SECOND, quality=72, loop=0)


def main() -> None:
    known = ["loop", *STILLS]
    for name in set(sys.argv[1:]) - set(known):
        sys.exit(f'There is no picture "{name}"; name any of {", ".join(known)}.')
    for name in sys.argv[1:] or known:
        if name == "loop":
            write_loop()
        else:
            size, panels = STILLS[name]
            side_by_side([render(it, size)[0] for it in panels]).save(IMAGES / f"{name}.jpg", quality=85)


if __name__ == "__main__":
    main()
