"""Who is calling, what they may do, and the guards around every request."""
