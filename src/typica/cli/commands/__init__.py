"""One module for each command. Its `command` is a typed function or a Cyclopts `App`."""
