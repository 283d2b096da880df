"""ELAN's .eaf files."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

import pympi

from kinesics.core.recording import Footage
from kinesics.formats.tiers import Annotations, Tier, on_media_clock, unreadable


def read_elan(path: Path, recording: str) -> Annotations:
    """Every tier with times of its own, on the clock of the first media file.

    ELAN counts from that file's `TIME_ORIGIN`, which is added. A tier under another, such as its
    words, is nobody's by itself.
    """
    try:
        file = pympi.Eaf(str(path), suppress_version_warning=True)
        media = file.media_descriptors
        origin_ms = float(media[0].get("TIME_ORIGIN") or 0) if media else 0.0
        tiers = []
        for name, (aligned, _, about, _) in file.tiers.items():
            spans = [
                (file.timeslots[a], file.timeslots[b], text) for a, b, text, _ in aligned.values()
            ]
            intervals = [
                ((start + origin_ms) / 1000, (end + origin_ms) / 1000, text or "")
                for start, end, text in spans
                if start is not None and end is not None
            ]
            speaker = "" if about.get("PARENT_REF") else about.get("PARTICIPANT") or ""
            tiers.append(
                Tier(name, speaker.strip(), sorted(intervals), about.get("ANNOTATOR") or "")
            )
        urls = tuple(each.get("MEDIA_URL") or "" for each in media)
    except OSError:
        raise
    except Exception:  # pympi raises nothing more specific.
        raise unreadable(path, "ELAN", "ELAN") from None
    return Annotations("ELAN", tiers, media=urls)


def write_elan(tiers: Sequence[Tier], videos: Sequence[Footage], path: Path, home: Path) -> None:
    """Videos are linked by their full path, and by that from the folder `home`."""
    file, (timed, media) = pympi.Eaf(author="kinesics"), on_media_clock(tiers, videos)
    file.adocument["DATE"] = "1970-01-01T00:00:00Z"  # So that the same results give the same file.
    file.remove_tier("default")
    for video, origin_ms in media:
        relative = None
        with contextlib.suppress(ValueError):  # On another drive.
            relative = "./" + Path(os.path.relpath(video, home)).as_posix()
        kind = "video/mp4" if video.lower().endswith(".mp4") else "video/*"
        file.add_linked_file(Path(video).absolute().as_uri(), relative, kind, origin_ms)
    for tier in timed:
        file.add_tier(tier.name, part=tier.speaker or None, ann=tier.annotator or None)
        for interval in tier.intervals:
            file.add_annotation(tier.name, *interval)
    file.to_file(str(path))
