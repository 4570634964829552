"""The `conductor` command. Modules here import anything heavy inside the command that needs it."""
