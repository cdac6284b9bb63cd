"""Turn pages with your thumb. Run `gestured demo` first."""

from gestured.client import gestures

page = 1
for message in gestures("swipe_left", "swipe_right"):
    page = max(1, page + (1 if message.gesture == "swipe_right" else -1))
    print(f"{message.gesture}: page {page}", flush=True)
