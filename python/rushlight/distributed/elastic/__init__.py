"""What scripts for `torchrun` import."""
