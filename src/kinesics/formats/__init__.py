"""One module for each kind of file that kinesics reads or writes."""
