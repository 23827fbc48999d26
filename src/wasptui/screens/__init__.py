"""The workbench screen, its dialogs, and the actions that keys call."""
