"""From a video to each person's channels.

`follow` follows faces through one `part` of a video, and `measure` gives a row for each sighting.
`identity` joins the pieces into faces, `people` decides which of those count, and `signals` makes
their channels. `video` runs it all.
"""

from kinesics.tracking.video import TrackedVideo, VideoJob

__all__ = ["TrackedVideo", "VideoJob"]
