"""Tasks: runs of a declared command that an application asks for. A task is a job whose parent is that command."""
