"""What sound adds: who speaks, and how separate cameras' clocks line up. No audio is kept."""
