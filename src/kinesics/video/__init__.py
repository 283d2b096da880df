"""Frames from video files, and the networks that find faces in them."""
