"""What the workbench knows, apart from how it is drawn."""
