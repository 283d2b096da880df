"""Joints, a box and an outline for each person. `follow` finds them, and `people` says whose."""
