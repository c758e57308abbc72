"""Rules that the code keeps today, proposed for `kg.toml`."""
