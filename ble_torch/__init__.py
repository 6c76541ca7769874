"""Bilingual terminology extraction from comparable corpora, on PyTorch."""
