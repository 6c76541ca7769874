"""Files to documents, sentences and terms. Nothing here imports torch."""
