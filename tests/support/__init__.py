"""What tests and benchmarks share: private servers, a hand-moved clock, a faulty network and real processes."""
