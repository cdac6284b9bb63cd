import numpy as np
import pytest

cv2 = pytest.importorskip("cv2", reason="the `video` extra is not installed")


@pytest.fixture
def film(tmp_path):
    """Writes grey frames as a video."""

    def film(frames, name="take.mp4", fps=25):
        path = tmp_path / name
        codec = {".avi": "MJPG", ".webm": "VP80"}.get(path.suffix, "mp4v")
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), fps, frames[0].shape[::-1])
        if not writer.isOpened():
            pytest.skip(f"this OpenCV cannot write {codec}")
        for frame in frames:
            writer.write(np.dstack([frame] * 3))
        writer.release()
        return path

    return film
