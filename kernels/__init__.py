"""Fused versions of a few operations. Each takes the arguments of its tensor form."""
