"""A finished run, masked, in the forms that leave the process."""
