"""The types that every layer shares: recordings, channel names, options and errors."""
