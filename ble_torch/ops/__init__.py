"""Heavy operations on plain tensors. Results stay on the device of their inputs."""
