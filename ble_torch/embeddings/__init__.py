"""Dense word vectors: training them, and mapping one space onto another."""
