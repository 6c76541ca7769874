"""Patterns in one corpus: transactions, rules, WordNet similarity and term candidates."""
