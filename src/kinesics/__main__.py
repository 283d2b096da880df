"""`python -m kinesics`, for when the command is not on the PATH."""

from kinesics.cli import main

raise SystemExit(main())
