"""What a run is, and the pure rules for making and ending one."""
