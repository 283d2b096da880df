"""From a video to each person's channels."""

from kinesics.tracking.video import TrackedVideo, track_video

__all__ = ["TrackedVideo", "track_video"]
