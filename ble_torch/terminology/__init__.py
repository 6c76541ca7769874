"""Terms of any length: where they occur, what they are made of, and which are worth listing."""
