"""The conditions by which a report breaks its F1 down."""

from bisect import bisect

from gestured_train.evaluation.episodes import EpisodeResult

DIM_LUX = 30
STEADY_PX_S = 25
"""A steady hand crosses the image slower than this: about 8 degrees a second."""


def conditions_of(result: EpisodeResult) -> list[str]:
    about = result.conditions
    names = [
        "steady" if result.hand_speed_px_s < STEADY_PX_S else "unsteady",
        "thumb in sight" if about.shows_thumb else "thumb turned away",
        "two hands" if about.second_hand else "one hand",
        f"{about.hand} hand",
        "dim" if about.lux < DIM_LUX else "lit",
        "walking" if about.walking else "standing",
        f"skin tone {about.skin_tone:02}",
        f"view: {about.view}",
        f"pinch from: {about.pinch_style}",
        f"opening: {_band(about.opening_m * 100, (5, 9))} cm",
        f"palm: {_band(about.palm_px, (40, 55, 80))} pixels",
        f"camera turned: {_band(abs(about.rotation_degrees), (45, 135))} degrees",
    ]
    if about.thumb_side_fist:
        names.append("a fist from the thumb's side")
    if not (about.walking or about.lux < DIM_LUX or about.second_hand):
        names.append("standing, lit, one hand")
    return names


def _band(value: float, edges: tuple[int, ...]) -> str:
    above = bisect(edges, value)
    if above in (0, len(edges)):
        return f"over {edges[-1]}" if above else f"under {edges[0]}"
    return f"{edges[above - 1]} to {edges[above]}"
