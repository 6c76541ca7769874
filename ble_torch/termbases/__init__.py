"""Reads dictionaries, gold lists and term lists, whatever program saved them."""
