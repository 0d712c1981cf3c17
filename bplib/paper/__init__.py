"""What the notebooks show and write, and the build that turns them into the paper."""
